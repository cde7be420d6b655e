//! Arm's tensors.

use crate::client::newer::{TENSOR, TENSORS, Tensor};
use crate::client::*;

/// Transposes a tensor of 2 by 3, and adds its width in hundreds.
pub fn transpose(gpu: &Gpu, from: Tensor, to: Tensor) -> Kernel {
    let source = "layout(local_size_x = 6) in;
        layout(binding = 0) uniform readonly tensorARM<uint, 2> from;
        layout(binding = 1) uniform writeonly tensorARM<uint, 2> to;
        void main() {
            uint width = tensorSizeARM(from, 1), value;
            tensorReadARM(from, uint[](ID / width, ID % width), value);
            tensorWriteARM(to, uint[](ID % width, ID / width), value + 100 * width);
        }";
    let (layout, set) = gpu.layout_and_set(&[(0, TENSOR, 1), (1, TENSOR, 1)]);
    gpu.write_tensor(set, 0, from);
    gpu.write_tensor(set, 1, to);
    Kernel { set: Some(set), ..gpu.kernel(source, &[layout]) }
}

pub const INPUT: [u32; 6] = [1, 2, 3, 4, 5, 6];
pub const TRANSPOSED: [u32; 6] = [301, 304, 302, 305, 303, 306];

/// Copies into the optimal tiling, transposes there, and copies back. Gives the kinds of findings.
fn round_trip(gpu: Gpu, is_listed: bool, guards_result: bool) -> Vec<serde_json::Value> {
    let [input, from] = [true, false].map(|is_linear| gpu.tensor(&[2, 3], is_linear));
    let [output, to] = [true, false].map(|is_linear| gpu.tensor(&[3, 2], is_linear));
    input.memory.write(&INPUT);
    let upload =
        [(Stage::TRANSFER, Access::TRANSFER_WRITE), (Stage::COMPUTE_SHADER, Access::SHADER_READ)];
    let download =
        [(Stage::COMPUTE_SHADER, Access::SHADER_WRITE), (Stage::TRANSFER, Access::TRANSFER_READ)];
    let commands = gpu.record().copy_tensor(input, from).tensor_barrier(from, upload, is_listed);
    commands.bind(transpose(&gpu, from, to)).dispatch(1);
    commands.tensor_barrier(if guards_result { to } else { from }, download, is_listed);
    commands.copy_tensor(to, output).run();
    assert_eq!(output.memory.read::<u32>(), TRANSPOSED);
    gpu.finish().findings.values().map(|finding| finding["kind"].clone()).collect()
}

#[test]
fn tensors_are_copied_between_tilings_and_used_by_a_kernel() {
    for settings in [&[][..], &[(variable::CHECK, "1"), (variable::REORDER, "1")]] {
        for is_listed in [false, true] {
            assert_eq!(round_trip(Gpu::with(settings, &[TENSORS]), is_listed, true), [""; 0]);
        }
    }
}

#[test]
fn a_barrier_on_another_tensor_leaves_a_hazard() {
    let gpu = Gpu::unvalidated(&[(variable::CHECK, "1")], &[TENSORS]);
    assert_eq!(round_trip(gpu, true, false), ["hazard"]);
}
