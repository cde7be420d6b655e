//! The commands on LLVM IR.

use std::fs;

use crate::Folder;

const FILL: &str = r#"; Fills a tile.
define spir_kernel void @fill(ptr addrspace(1) %out) !intel_reqd_sub_group_size !0 {
  %tile = call target("spirv.CooperativeMatrixKHR", i32, 3, 2, 8, 2) @__spirv_CompositeConstruct(i32 7)
  call void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1) %out, target("spirv.CooperativeMatrixKHR", i32, 3, 2, 8, 2) %tile, i32 0, i64 8)
  ret void
}
declare target("spirv.CooperativeMatrixKHR", i32, 3, 2, 8, 2) @__spirv_CompositeConstruct(i32)
declare void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1), target("spirv.CooperativeMatrixKHR", i32, 3, 2, 8, 2), i32, i64)
!0 = !{i32 8}
"#;

fn folder() -> Folder {
    Folder::new().with("fill.ll", FILL)
}

#[test]
fn lower_resolves_at_the_kernels_own_size() {
    let folder = folder();
    folder.spirula("lower fill.ll -o out.ll").says(0, &["into slices", "subgroups of 8"]);
    let text = fs::read_to_string(folder.0.path().join("out.ll")).unwrap();
    assert!(text.contains("%tile = shufflevector <2 x i32>") && !text.contains("Matrix"), "{text}");
    assert_eq!(folder.spirula("lower fill.ll -o -").stdout, text);
    assert!(folder.piping("fill.ll", "lower - -o piped.ll").status.success());
    let report = folder.spirula("lower fill.ll -o out.ll --subgroup-size 8 --json").json();
    assert_eq!((&report["ok"], &report["subgroup_size"]), (&true.into(), &8.into()));
    folder.spirula("lower out.ll -o again.ll").says(0, &["nothing needs lowering"]);
}

#[test]
fn lower_refuses_what_it_cannot_do() {
    let folder = folder().with("cut.ll", &FILL[..200]);
    for (arguments, status, phrase) in [
        ("fill.ll -o out.ll --subgroup-size 16", 2, "requires sub-groups of 8, and not 16"),
        ("fill.ll -o fill.ll", 2, "would replace the source"),
        ("scale.spvasm -o out.ll", 2, "only LLVM IR"),
        ("job.toml -o out.ll", 2, "and not a job"),
        ("cut.ll -o out.ll", 1, "cut.ll:3"),
    ] {
        folder.spirula(&format!("lower {arguments}")).says(status, &[phrase]);
    }
    assert!(!folder.0.path().join("out.ll").exists());
}

#[test]
fn the_tools_for_spirv_take_it_under_any_name() {
    let folder = folder().with("fill.txt", FILL);
    folder.spirula("dis fill.txt").says(0, &["OpEntryPoint Kernel", "OpCooperativeMatrixStoreKHR"]);
    folder.spirula("as fill.ll -o fill.spv").says(0, &[]);
    folder.spirula("val fill.spv").says(0, &[]);
    folder.spirula("compile fill.ll").says(2, &["this is LLVM IR"]);
}

#[test]
fn it_runs_and_is_described() {
    let folder = folder();
    let job = "--groups 1 --local-size 8 --arg out --buffer out=zeros:16:i32";
    folder.spirula(&format!("run fill.ll {job}")).says(0, &["[7, 7, 7"]);
    folder.spirula("info fill.ll").says(0, &["entry point fill", "out, written", "2 x 8"]);
    folder.spirula("lower fill.ll -o out.ll").says(0, &[]);
    folder.spirula(&format!("run out.ll {job}")).says(0, &["[7, 7, 7"]);
    folder.spirula(&format!("run out.ll {job} --subgroup-size 4")).says(2, &["8"]);
}

#[test]
fn a_finding_is_at_its_line_or_at_that_of_the_source() {
    let debug = "!llvm.dbg.cu = !{!1}\n!1 = distinct !DICompileUnit(file: !2)
!2 = !DIFile(filename: \"fill.cpp\")\n!3 = !DILocation(line: 41, scope: !1)";
    let folder = folder().with("debug.ll", FILL.replace("i64 8)", "i64 8), !dbg !3") + debug);
    for (kernel, place) in [("fill.ll", "fill.ll:4"), ("debug.ll", "fill.cpp:41")] {
        let job = "--groups 1 --local-size 8 --arg out --buffer out=zeros:12:i32";
        folder.spirula(&format!("check {kernel} {job}")).says(1, &["out-of-bounds", place]);
    }
}

#[test]
fn variables_are_counted_as_they_will_be_once_inlined() {
    let mut text = format!("define void @f0() {{\n{}ret void }}\n", "alloca i8\n".repeat(1024));
    for level in 1..=10 {
        let call = format!("call void @f{}()", level - 1);
        text += &format!("define void @f{level}() {{ {call} {call} ret void }}\n");
    }
    text += "define spir_kernel void @k() { call void @f10() ret void }\n";
    let folder = Folder::new().with("many.ll", text);
    let refusal = ["more than 1048575 variables", "define void @f10"];
    folder.spirula("run many.ll --groups 1 --local-size 1").says(2, &refusal);
}
