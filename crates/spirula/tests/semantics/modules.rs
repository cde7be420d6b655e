//! What a module declares as a whole: its version, workgroup size, memory model and resources.

use spirula_base::ErrorKind;
use spirula_ir::SpecValue;
use spirula_runtime::Control;

use crate::engines::ENGINES;
use crate::harness::Test;

/// Adds to each of two words its own index. Tests rewrite parts of it.
const MODULE: &str = "; SPIR-V
    ; Version: 1.6
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\" %index %buffer
    OpExecutionMode %main LocalSize 2 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %Words ArrayStride 4
    OpDecorate %Buffer Block
    OpMemberDecorate %Buffer 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %Main = OpTypeFunction %void
    %u32 = OpTypeInt 32 0
    %zero = OpConstant %u32 0
    %one = OpConstant %u32 1
    %Words = OpTypeRuntimeArray %u32
    %Buffer = OpTypeStruct %Words
    %to_buffer = OpTypePointer StorageBuffer %Buffer
    %to_word = OpTypePointer StorageBuffer %u32
    %to_index = OpTypePointer Input %u32
    %buffer = OpVariable %to_buffer StorageBuffer
    %index = OpVariable %to_index Input
    %main = OpFunction %void None %Main
    %entry = OpLabel
    %at = OpLoad %u32 %index
    %word = OpAccessChain %to_word %buffer %zero %at
    %old = OpLoad %u32 %word
    %new = OpIAdd %u32 %old %at
    OpStore %word %new
    OpReturn
    OpFunctionEnd";

fn rewritten(changes: &[(&str, &str)]) -> Test {
    let change = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    };
    Test::module(changes.iter().fold(MODULE.into(), change)).bind(0, [10; 4])
}

#[test]
fn every_version_runs_in_its_own_idiom() {
    for minor in 0..=6 {
        let version = format!("Version: 1.{minor}");
        let mut changes = vec![("Version: 1.6", &*version)];
        if minor < 4 {
            changes.push(("%index %buffer", "%index"));
        }
        if minor < 3 {
            changes.extend([("StorageBuffer", "Uniform"), ("Block", "BufferBlock")]);
        }
        rewritten(&changes).run().leaves(0, [10, 11, 10, 10]);
    }
}

#[test]
fn a_constant_gives_the_workgroup_size() {
    let (size, start) = ("OpExecutionMode %main LocalSize 2 1 1", "%main = OpFunction");
    let constants = "%width = OpSpecConstant %u32 3
                     %Size = OpTypeVector %u32 3
                     %size = OpSpecConstantComposite %Size %width %one %one
                     %main = OpFunction";
    // The built-in takes precedence over the execution mode.
    let built_in = format!("{size}\nOpDecorate %size BuiltIn WorkgroupSize");
    for declaration in ["OpExecutionModeId %main LocalSizeId %width %one %one", &built_in] {
        let declaration = format!("{declaration}\nOpDecorate %width SpecId 5");
        let test = rewritten(&[(size, &declaration), (start, constants)]);
        test.run().leaves(0, [10, 11, 12, 10]);
        test.constant(5, SpecValue::Int(4)).run().leaves(0, [10, 11, 12, 13]);
    }
}

#[test]
fn the_vulkan_memory_model_and_its_access_flags_are_accepted() {
    rewritten(&[
        ("OpCapability Shader", "OpCapability Shader\nOpCapability VulkanMemoryModel"),
        ("GLSL450", "Vulkan"),
        ("%main = OpFunction", "%queue = OpConstant %u32 5\n%main = OpFunction"),
        ("%u32 %word", "%u32 %word Volatile|Aligned|MakePointerVisible|NonPrivatePointer 4 %queue"),
        ("%word %new", "%word %new MakePointerAvailable|NonPrivatePointer %queue"),
    ])
    .run()
    .leaves(0, [10, 11, 10, 10]);
}

#[test]
fn images_and_samplers_are_not_supported() {
    for (ty, noun) in [("OpTypeImage %u32 2D 0 0 0 2 R32ui", "image"), ("OpTypeSampler", "sampler")]
    {
        let declarations = format!(
            "%Thing = {ty}
             %to_thing = OpTypePointer UniformConstant %Thing
             %thing = OpVariable %to_thing UniformConstant
             %main = OpFunction"
        );
        let decorations =
            "Binding 0\nOpDecorate %thing DescriptorSet 0\nOpDecorate %thing Binding 1";
        let test = rewritten(&[
            ("%index %buffer", "%index %buffer %thing"),
            ("Binding 0", decorations),
            ("%main = OpFunction", &declarations),
            ("OpReturn", "%loaded = OpLoad %Thing %thing\nOpReturn"),
        ]);
        for (_, engine) in ENGINES.iter() {
            let error = test.run_on(&**engine, &Control::default()).err().expect("an error");
            let message = error.message().to_lowercase();
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert!(message.contains(noun) && message.contains("not supported"), "{error}");
            assert!(error.place().is_some_and(|place| place.line.is_some()), "{error}");
        }
    }
}
