//! Bits are never read as another type without a word.

use crate::{Ended, Folder, npy};

const KERNEL: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer X { T x[]; };
void main() { x[0] = x[1]; }
";

fn run(flags: &str) -> Ended {
    let folder = Folder::new()
        .with("k.comp", KERNEL)
        .with("floats.npy", npy("<f4", 4, &[0; 16]))
        .with("doubles.npy", npy("<f8", 2, &[0; 16]))
        .with("bfloats.npy", npy("<V2", 8, &[0; 16]))
        .with("wide.npy", npy("[('a', '<f4', (2,)), ('b', [('c', '<f8')])]", 1, &[0; 16]))
        .with("pairs.npy", npy("[('a', '<f4'), ('b', '<f4')]", 2, &[0; 16]));
    folder.spirula(&format!("run k.comp --groups 1 {flags}"))
}

#[test]
fn a_warning_names_both_types() {
    for (flags, given, read) in [
        ("-DT=int --zeros x=4 --expect x=floats.npy", "holds f32 (float32)", "holds i32 (int32)"),
        ("-DT=float --zeros x=4 --expect x=doubles.npy", "holds f64", "holds f32"),
        ("-DT=float --zeros x=4:i32", "holds i32", "holds f32"),
        ("-DT=float --buffer x=wide.npy", "holds f64", "holds f32"),
        ("-DT=float16_t --buffer x=bfloats.npy", "no named type", "read as f16"),
        ("-DT=float16_t --buffer x=bfloats.npy:f16", "no named type", "read as f16"),
        ("-DT=float16_t --expect x=bfloats.npy", "no named type", "read as f16"),
        ("-DT=int --buffer x=bfloats.npy", "no named type", "read as i32"),
    ] {
        run(flags).says(0, &["warning: ", given, read]);
    }
}

#[test]
fn values_and_bits_that_are_meant_get_none() {
    for flags in [
        "-DT=float --zeros x=2 --expect x=doubles.npy",
        "-DT=float --zeros x=16:u8 --expect x=floats.npy",
        "-DT=float --buffer x=pairs.npy",
        "-DT=float --buffer x=wide.npy:u8",
        "-DT=uint16_t --buffer x=bfloats.npy:u16",
        "-DT=uint --zeros x=8:f16",
    ] {
        assert_eq!(run(flags).says(0, &[]).stderr, "", "{flags}");
    }
}
