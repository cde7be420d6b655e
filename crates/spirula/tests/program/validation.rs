//! `spirula val`, and the validation that comes before a run.

use serde_json::json;

use super::{Ended, Folder, SCALE};

/// Its array has half as many elements as the constant `TILE` says.
const TILED: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "tiled.comp"
OpName %tile "TILE"
OpDecorate %tile SpecId 3
%void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0
%two = OpConstant %uint 2 %tile = OpSpecConstant %uint 1
%half = OpSpecConstantOp %uint UDiv %tile %two
%array = OpTypeArray %uint %half
%main = OpFunction %void None %fn %entry = OpLabel
OpLine %file 7 0
%sum = OpIAdd %uint %two %two
OpReturn OpFunctionEnd
"#;

#[test]
fn a_valid_module_passes_in_silence() {
    let folder = Folder::new();
    assert_eq!(folder.spirula("val --target-env vulkan1.3 scale.spvasm").says(0, &[]).stderr, "");
    let ended = Ended::from(folder.piping("scale.spvasm", "val --json"));
    assert_eq!(ended.json(), json!({ "ok": true, "warnings": [], "unchecked": [] }));
    folder.spirula("val absent.spv").says(2, &["absent.spv"]);
    folder.spirula("val --target-env vulkan9 scale.spvasm").says(2, &["vulkan1.4"]);
    folder.spirula("val --max-id-bound 5 scale.spvasm").says(1, &["past the limit of 5"]);
}

#[test]
fn an_error_has_its_instruction_and_source_line() {
    let folder = Folder::new().with("k.spvasm", TILED.replace("OpIAdd", "OpFAdd"));
    let ended = folder.spirula("val k.spvasm --json");
    let error = &ended.says(1, &["k.spvasm:14", "tiled.comp:7"]).json()["error"];
    assert_eq!(error["instruction"], "%sum = OpFAdd %uint %two %two");
    assert_eq!(error["source"], json!({ "file": "tiled.comp", "line": 7 }));
}

#[test]
fn constants_are_open_until_they_are_given() {
    let folder = Folder::new().with("k.spvasm", TILED);
    let phrases = ["%half is 0", "constant 3 (TILE), which is 1", "cannot be dispatched"];
    folder.spirula("val k.spvasm").says(0, &phrases);
    assert_eq!(folder.spirula("val k.spvasm --spec TILE=2").says(0, &[]).stderr, "");
    folder.spirula("val k.spvasm --spec 3=1").says(1, &phrases[..2]);
    folder.spirula("val k.spvasm --spec 3=-1").says(2, &["does not suit"]);
    folder.spirula("val k.spvasm --spec TILES=2").says(2, &["no specialization constant `TILES`"]);
}

#[test]
fn a_run_validates_first() {
    let kernel =
        SCALE.replacen("OpCapability Shader", "OpCapability Shader OpCapability Linkage", 1);
    let folder = Folder::new().with("scale.spvasm", kernel);
    folder.spirula("run job.toml").says(1, &["Vulkan has no capability Linkage"]);
}
