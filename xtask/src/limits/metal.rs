//! Kernels past the limits of Metal.

use super::case::{Case, Input, case, spirula};

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("buffers", &[32, 65_536], "Metal has 31", |n| kernel(n, 0)),
    case("a constant's id", &[65_536, 2_000_000_000], "function constant", |n| kernel(1, n)),
];

fn kernel(buffers: u64, constant_id: u64) -> Input {
    let text = format!(
        "#version 460
         layout(constant_id = {constant_id}) const uint N = 1;
         layout(binding = 0) buffer X {{ uint x; }} all[{buffers}];
         void main() {{ all[all[0].x].x = N; }}"
    );
    spirula("msl k.comp").file("k.comp", text)
}
