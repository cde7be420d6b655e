//! Small modules that stand for huge things.

use spirula_base::Result;
use spirula_ir::{Module, Specialization};
use spirula_msl::{BindingMode, Translation, translate};
use spirula_runtime::Kernel;

/// A kernel that copies a word of a variable `%v`, of type `%T`, to a shared one.
fn with_variable(
    declarations: &str,
    class: &str,
    initializer: &str,
    depth: usize,
) -> Result<Translation> {
    let path = " %zero".repeat(depth);
    let text = format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %v %out
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %t0 = OpTypeInt 32 0
        %zero = OpConstant %t0 0
        %c0 = OpConstant %t0 2
        %shared = OpTypePointer Workgroup %t0
        %out = OpVariable %shared Workgroup
        {declarations}
        %whole = OpTypePointer {class} %T
        %part = OpTypePointer {class} %t0
        %v = OpVariable %whole {class} {initializer}
        %main = OpFunction %void None %signature
        %start = OpLabel
        %place = OpAccessChain %part %v{path}
        %word = OpLoad %t0 %place
        OpStore %out %word
        OpReturn
        OpFunctionEnd"
    );
    let spirv = spirula_spirv::Module::assemble("k.spvasm", &text).unwrap();
    let kernel = Kernel { module: Module::import(&spirv).unwrap(), spirv: Some(spirv.to_words()) };
    translate(&kernel, &Specialization::default(), BindingMode::Discrete)
}

/// `line` for each level, with `#` for its number and `$` for that of the one below.
fn levels(count: u32, line: &str) -> String {
    let level = |it: u32| line.replace('#', &it.to_string()).replace('$', &(it - 1).to_string());
    (1..=count).map(level).collect()
}

#[test]
fn structs_that_double_at_each_level_are_measured() {
    let types = levels(40, "%t# = OpTypeStruct %t$ %t$\n") + "%T = OpTypeStruct %t40";
    let host = with_variable(&types, "Workgroup", "", 41).unwrap().host;
    assert_eq!(host.threadgroup_memory, (4 << 40) + 4);
}

#[test]
fn a_constant_that_doubles_at_each_level_is_refused() {
    let constants =
        levels(40, "%t# = OpTypeArray %t$ %c0\n%c# = OpConstantComposite %t# %c$ %c$\n");
    let error =
        with_variable(&constants.replace("%t40", "%T"), "Private", "%c40", 40).err().unwrap();
    assert!(error.message().contains("parts in one constant"), "{error}");
}

#[test]
fn a_table_of_zeros_is_not_listed() {
    let table =
        "%n = OpConstant %t0 1000000000\n%T = OpTypeArray %t0 %n\n%null = OpConstantNull %T";
    let source = with_variable(table, "Private", "%null", 1).unwrap().source;
    assert!(source.contains("[1000000000] = {};"), "{source}");
}
