//! `as` and `dis`, and the forms in which every command takes a kernel.

use std::fs;

use crate::{Ended, Folder, SCALE};

/// One module, as spirv-as, spirv-dis and glslang give it.
const BINARY: &[u8] = include_bytes!("../../../spirv/tests/spirv/data/assorted.spv");
const ASSEMBLY: &str = include_str!("../../../spirv/tests/spirv/data/assorted.spvasm");
const LISTING: &str = include_str!("../../../spirv/tests/spirv/data/assorted.out");

fn assorted() -> Folder {
    Folder::new().with("k.spv", BINARY).with("k.spvasm", ASSEMBLY).with("k.out", LISTING)
}

fn read(folder: &Folder, name: &str) -> Vec<u8> {
    fs::read(folder.0.path().join(name)).unwrap()
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn big_endian(binary: &[u8]) -> Vec<u8> {
    binary.chunks(4).flat_map(|word| word.iter().rev().copied()).collect()
}

#[test]
fn each_form_turns_into_each_other() {
    let folder = (assorted().with("big.spv", big_endian(BINARY)))
        .with("pasted.txt", on_one_line(LISTING))
        .with("k.asm.comp", ASSEMBLY);
    for file in ["k.spv", "big.spv", "k.spvasm", "k.asm.comp", "k.out", "pasted.txt"] {
        folder.spirula(&format!("as {file}")).says(0, &[]);
        assert_eq!(read(&folder, "out.spv"), BINARY, "{file}");
        assert_eq!(folder.spirula(&format!("dis {file}")).stdout, ASSEMBLY, "{file}");
        assert_eq!(folder.spirula(&format!("dis --listing {file}")).stdout, LISTING, "{file}");
    }
}

#[test]
fn a_dash_is_a_standard_stream() {
    let folder = assorted();
    assert_eq!(folder.piping("k.spvasm", "as - -o -").stdout, BINARY);
    assert_eq!(folder.piping("k.spv", "dis -").stdout, ASSEMBLY.as_bytes());
    folder.piping("k.spv", "dis -o text");
    assert_eq!(read(&folder, "text"), ASSEMBLY.as_bytes());
    Ended::from(folder.piping("job.toml", "as")).says(1, &["standard input:1:"]);
}

#[test]
fn run_takes_every_form() {
    let folder = Folder::new();
    folder.spirula("as scale.spvasm -o scale.spv").says(0, &[]);
    let listing = folder.spirula("dis --listing scale.spv").stdout;
    let big = big_endian(&read(&folder, "scale.spv"));
    let folder = folder.with("big.spv", big).with("pasted.out", on_one_line(&listing));
    for file in ["scale.spv", "big.spv", "pasted.out"] {
        folder.spirula(&format!("run job.toml --engine interp --kernel {file}")).says(0, &[]);
        Ended::from(folder.piping(file, "run job.toml --engine interp --kernel -")).says(0, &[]);
    }
}

#[test]
fn the_target_sets_the_version() {
    let folder = assorted();
    for (target, minor) in
        [("spv1.0", 0), ("vulkan1.1spv1.4", 4), ("vulkan1.2", 5), ("opencl2.2", 2)]
    {
        for file in ["k.spvasm", "k.out"] {
            folder.spirula(&format!("as --target-env {target} {file}")).says(0, &[]);
            assert_eq!(read(&folder, "out.spv")[4..8], [0, minor, 1, 0], "{target} {file}");
        }
    }
    folder.spirula("as --target-env vulkan9 k.spvasm").says(2, &["vulkan9", "vulkan1.4"]);
}

#[test]
fn the_flags_shape_the_text_as_in_spirv_dis() {
    let folder =
        Folder::new().with("k", "OpName %9 \"n\" OpDecorate %9 ArrayStride 4 %9 = OpTypeBool");
    folder.spirula("as k --preserve-numeric-ids").says(0, &[]);
    let dis = |flags: &str| folder.spirula(&format!("dis out.spv --no-header {flags}")).stdout;
    assert_eq!(
        dis("--no-indent --raw-id --color --no-color"),
        "OpName %9 \"n\"\nOpDecorate %9 ArrayStride 4\n%9 = OpTypeBool\n"
    );
    assert!(dis("--no-color --color").contains("\x1b[34m%n\x1b[0m"));
    assert_eq!(
        dis("--no-indent --comment --offsets"),
        "
; Debug Information
OpName %n \"n\"                                       ; 0x00000014, id %9

; Annotations
OpDecorate %n ArrayStride 4                         ; 0x00000020

; Types, variables and constants
%n = OpTypeBool                                     ; 0x00000030, ArrayStride 4
"
    );
    folder.spirula("dis out.spv --listing --raw-id").says(2, &["--listing", "--raw-id"]);
}

#[test]
fn a_failure_names_its_place_and_leaves_the_output_alone() {
    let folder = (assorted().with("typo.spvasm", SCALE.replace("OpFMul", "OpFMull")))
        .with("short.spv", &BINARY[..BINARY.len() - 2])
        .with("out.spv", "precious");
    folder.spirula("as typo.spvasm").says(1, &["typo.spvasm:57:12", "did you mean `OpFMul`?"]);
    folder.spirula("dis short.spv -o out.spv").says(1, &["short.spv", "cut short"]);
    folder.spirula("as missing.spvasm").says(2, &["cannot read missing.spvasm"]);
    assert_eq!(read(&folder, "out.spv"), b"precious");
    folder.spirula("as k.spvasm -o no/such/folder").says(2, &["cannot write no/such/folder"]);
}
