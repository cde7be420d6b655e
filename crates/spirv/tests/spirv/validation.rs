//! Each file in `rules` is a valid module, with faults in its comments. They are tried one at a
//! time: `;+` adds its instructions, and `;=` puts them in place of the last line that is no
//! comment. After `; error:` comes a part of the message, which has to be for that line;
//! `; elsewhere:` is for another line. spirv-val refuses each fault too, and takes each `; warning:`.

use std::collections::BTreeMap;
use std::fmt::Write;

use spirula_base::ErrorKind;
use spirula_spirv::{Environment, Finding, Limits, Module, ValidateOptions};

use super::read;

fn vulkan() -> ValidateOptions {
    ValidateOptions { environment: Environment::VULKAN, ..ValidateOptions::default() }
}

fn check_faults(text: &str) {
    let validation = read(text).validate(&vulkan()).unwrap();
    assert!(validation.warnings.is_empty(), "{:?}", validation.warnings);
    let lines: Vec<_> = text.lines().collect();
    let faults: Vec<_> = (0..lines.len())
        .filter(|&at| lines[at].starts_with(";+") || lines[at].starts_with(";="))
        .collect();
    assert!(!faults.is_empty());
    for at in faults {
        let (code, expectation) = lines[at][2..].split_once("; ").unwrap();
        let (kind, message) = expectation.split_once(": ").unwrap();
        let mut changed = lines.clone();
        changed[at] = code;
        if lines[at].starts_with(";=") {
            changed[lines[..at].iter().rposition(|line| !line.starts_with(';')).unwrap()] = "";
        }
        let Finding { error, .. } = match (kind, read(changed.join("\n")).validate(&vulkan())) {
            ("warning", Ok(mut validation)) if !validation.warnings.is_empty() => {
                validation.warnings.remove(0)
            }
            ("error" | "elsewhere", Err(finding)) => *finding,
            (_, outcome) => panic!("{}\ngives {outcome:?}", lines[at]),
        };
        let is_here = error.place().unwrap().line == Some(at as u32 + 1);
        assert!(
            error.message().contains(message) && is_here == (kind != "elsewhere"),
            "{}\ngives {error:?}",
            lines[at]
        );
    }
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check_faults(include_str!(concat!("rules/", stringify!($name), ".spvasm")));
        }
    )*};
}

files!(declarations instructions flow buffers extensions);

const START: &str = "OpCapability Shader OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1\n";
const TYPES: &str = "%void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0
    %bool = OpTypeBool %true = OpConstantTrue %bool %two = OpConstant %uint 2\n";
const MAIN: &str = "%main = OpFunction %void None %fn %entry = OpLabel\n";
const END: &str = "OpReturn OpFunctionEnd";

#[test]
fn specialization_decides_the_length_of_an_array() {
    let module = read(format!(
        "{START} OpName %n \"TILE\" OpDecorate %n SpecId 7 {TYPES} %n = OpSpecConstant %uint 1
        %half = OpSpecConstantOp %uint UDiv %n %two %array = OpTypeArray %uint %half {MAIN} {END}"
    ));
    module.validate(&vulkan()).unwrap();
    module.validate_specialized(&vulkan(), &[(7, 2)].into()).unwrap();
    let error = module.validate_specialized(&vulkan(), &BTreeMap::new()).unwrap_err().error;
    let expected = "`Length` of OpTypeArray must be at least 1, but %half is 0; \
        %half comes from specialization constant 7 (TILE), which is 1";
    assert!(error.to_string().ends_with(expected), "{error}");
}

#[test]
fn an_error_in_a_binary_shows_the_instruction_and_its_source_line() {
    let text = format!(
        "{START} %file = OpString \"a.comp\" OpSource GLSL 450 %file \"first\nsec\" OpSourceContinued \"ond\nthird\"
        {TYPES} {MAIN} OpLine %file 2 0 %sum = OpIAdd %uint %two %true {END}"
    );
    let finding = read(read(text).to_bytes()).validate(&vulkan()).unwrap_err();
    let report = finding.error.render(false);
    assert!(report.contains("= OpIAdd %") && report.contains("a.comp:2: second"), "{report}");
    assert_eq!(finding.source.unwrap().line, Some(2));
}

#[test]
fn a_graphics_stage_is_named_as_unchecked() {
    let start =
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"";
    let validation = read(format!("{start} {TYPES} {MAIN} {END}")).validate(&vulkan()).unwrap();
    assert!(validation.unchecked[0].starts_with("the Vertex stage's own rules"));
}

#[test]
fn features_relax_block_layout() {
    let text =
        include_str!("rules/buffers.spvasm").replace("%Data 1 Offset 16\n", "%Data 1 Offset 8\n");
    assert!(read(&text).validate(&vulkan()).is_err());
    read(&text).validate(&ValidateOptions::lenient_vulkan()).unwrap();
}

#[test]
fn depth_needs_no_stack() {
    const DEPTH: u32 = 30_000;
    let mut text = format!("{START} {TYPES} %t0 = OpTypeStruct %uint");
    (0..DEPTH).for_each(|at| write!(text, " %t{} = OpTypeStruct %t{at}", at + 1).unwrap());
    text += &format!(" {MAIN}");
    (0..DEPTH).for_each(|at| {
        write!(
            text,
            " OpSelectionMerge %m{at} None OpBranchConditional %true %b{at} %m{at} %b{at} = OpLabel"
        )
        .unwrap()
    });
    (0..DEPTH).rev().for_each(|at| write!(text, " OpBranch %m{at} %m{at} = OpLabel").unwrap());
    let module: Module = read(format!("{text} {END}"));
    assert!(module.validate(&vulkan()).unwrap_err().error.message().contains("more than 255 deep"));
    let limits = Limits { struct_depth: u32::MAX, control_flow_depth: DEPTH, ..Limits::default() };
    module.validate(&ValidateOptions { limits, ..vulkan() }).unwrap();
}

#[test]
fn groups_cannot_multiply_decorations_without_end() {
    let (decorations, targets) = ("OpDecorate %group Restrict ".repeat(3000), "%two ".repeat(3000));
    let text = format!(
        "{START} {decorations} %group = OpDecorationGroup OpGroupDecorate %group {targets} {TYPES} {MAIN} {END}"
    );
    assert_eq!(read(text).validate(&vulkan()).unwrap_err().error.kind(), ErrorKind::Unsupported);
}
