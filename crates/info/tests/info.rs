//! What is said of small modules, as JSON.

use serde_json::{Value, json};
use spirula_info::Info;
use spirula_ir::SpecValue;
use spirula_job::{Job, Origin};
use spirula_spirv::Module;

/// The parts of a compute shader with the buffers `%a` to `%d`, each of `%uint`s.
#[derive(Default)]
struct Kernel<'a> {
    head: &'a str,
    notes: &'a str,
    globals: &'a str,
    main: &'a str,
    functions: &'a str,
}

impl Kernel<'_> {
    fn text(&self) -> String {
        let Self { head, notes, globals, main, functions } = self;
        let buffers = ["a", "b", "c", "d"].iter().zip(0..);
        let bound = buffers.clone().map(|(name, index)| {
            format!("OpDecorate %{name} DescriptorSet 0 OpDecorate %{name} Binding {index} ")
        });
        let declared =
            buffers.map(|(name, _)| format!("%{name} = OpVariable %to_block StorageBuffer "));
        format!(
            "; Version: 1.3
             OpCapability Shader {head} OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 8 4 1 {notes} {}
             OpDecorate %uints ArrayStride 4 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
             %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool
             %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
             %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %three = OpConstant %uint 3
             %uints = OpTypeRuntimeArray %uint %block = OpTypeStruct %uints
             %to_block = OpTypePointer StorageBuffer %block %to_uint = OpTypePointer StorageBuffer %uint
             {} {globals}
             %main = OpFunction %void None %fn %start = OpLabel {main} OpReturn OpFunctionEnd {functions}",
            bound.collect::<String>(),
            declared.collect::<String>(),
        )
    }

    fn info(&self) -> Value {
        describe(&self.text(), &[])
    }
}

fn describe(text: &str, constants: &[(&str, SpecValue)]) -> Value {
    let origin = Origin::named("test");
    let spec = constants.iter().map(|&(key, value)| (origin.give(key.into()), origin.give(value)));
    let job = Job { spec: spec.collect(), ..Job::default() };
    json!(Info::of(&Module::assemble("k", text).unwrap(), &job).unwrap())
}

/// For each binding, `u` if it is used, `r` if it is read and `w` if it is written.
fn accesses(info: &Value) -> Vec<String> {
    let letters = |binding: &Value| {
        let set = ["used", "read", "written"].into_iter().filter(|&key| binding[key] == true);
        set.map(|key| &key[..1]).collect()
    };
    info["bindings"].as_array().unwrap().iter().map(letters).collect()
}

const POINTERS: &str = "%pa = OpAccessChain %to_uint %a %zero %zero
    %pb = OpAccessChain %to_uint %b %zero %zero  %pc = OpAccessChain %to_uint %c %zero %zero";

#[test]
fn access_is_what_the_code_does() {
    for (code, expected) in [
        ("%x = OpLoad %uint %pa OpStore %pb %x", ["ur", "uw", "u", ""]),
        ("OpCopyMemory %pa %pb %n = OpArrayLength %uint %d 0", ["uw", "ur", "u", "u"]),
        (
            "%x = OpAtomicIAdd %uint %pa %one %zero %one  %y = OpAtomicLoad %uint %pb %one %zero
             OpAtomicStore %pc %one %zero %y",
            ["urw", "ur", "uw", ""],
        ),
    ] {
        let main = &format!("{POINTERS} {code}");
        assert_eq!(accesses(&Kernel { main, ..Kernel::default() }.info()), expected, "{code}");
    }
}

#[test]
fn pointers_are_followed_through_calls_selections_and_merges() {
    let head = "OpCapability VariablePointers";
    let globals = "%takes = OpTypeFunction %void %to_uint %to_uint";
    let functions = "%copy = OpFunction %void None %takes
        %from = OpFunctionParameter %to_uint %to = OpFunctionParameter %to_uint %first = OpLabel
        %value = OpLoad %uint %from OpStore %to %value OpReturn OpFunctionEnd";
    let condition = "%x = OpLoad %uint %pc %is = OpIEqual %bool %x %zero";
    for (code, expected) in [
        ("%r = OpFunctionCall %void %copy %pa %pb", ["ur", "uw", "ur", ""]),
        ("%p = OpSelect %to_uint %is %pa %pb OpStore %p %x", ["uw", "uw", "ur", ""]),
        (
            "OpSelectionMerge %end None OpBranchConditional %is %yes %end %yes = OpLabel OpBranch %end
             %end = OpLabel %p = OpPhi %to_uint %pa %start %pb %yes OpStore %p %x",
            ["uw", "uw", "ur", ""],
        ),
    ] {
        let main = &format!("{POINTERS} {condition} {code}");
        let info = Kernel { head, globals, main, functions, ..Kernel::default() }.info();
        assert_eq!(accesses(&info), expected, "{code}");
    }
}

#[test]
fn constants_size_shared_memory_and_switch_code_off() {
    let text = Kernel {
        notes: "OpName %n \"N\" OpDecorate %n SpecId 5 OpDecorate %on SpecId 2 OpDecorate %f SpecId 9
                OpDecorate %size BuiltIn WorkgroupSize",
        globals: "%n = OpSpecConstant %uint 1 %on = OpSpecConstantFalse %bool %f = OpSpecConstant %float 0.1
                  %uvec3 = OpTypeVector %uint 3 %size = OpSpecConstantComposite %uvec3 %n %three %one
                  %third = OpSpecConstantOp %uint UDiv %n %three %tile = OpTypeArray %uint %third
                  %to_tile = OpTypePointer Workgroup %tile %to_shared = OpTypePointer Workgroup %uint
                  %shared = OpVariable %to_tile Workgroup %idle = OpVariable %to_tile Workgroup",
        main: &format!(
            "{POINTERS} %s = OpAccessChain %to_shared %shared %zero OpSelectionMerge %end None
             OpBranchConditional %on %yes %end %yes = OpLabel OpStore %pa %one OpBranch %end %end = OpLabel"
        ),
        ..Kernel::default()
    }
    .text();
    let info = describe(&text, &[("N", SpecValue::Int(30)), ("2", SpecValue::Bool(true))]);
    assert_eq!(
        info["entry_points"],
        json!([{ "name": "main", "stage": "GLCompute", "workgroup_size": [30, 3, 1],
                 "workgroup_size_ids": [5, null, null], "shared_bytes": 40 }])
    );
    assert_eq!(
        info["spec_constants"],
        json!([{ "id": 2, "name": null, "type": "bool", "default": false, "value": true },
               { "id": 5, "name": "N", "type": "u32", "default": 1, "value": 30 },
               { "id": 9, "name": null, "type": "f32", "default": 0.1, "value": 0.1 }])
    );
    assert_eq!((accesses(&info)[0].as_str(), &info["warnings"]), ("uw", &json!([])));

    let defaults = describe(&text, &[]);
    assert_eq!(accesses(&defaults)[0], "u");
    let warning = defaults["warnings"][0].as_str().unwrap();
    assert!(
        warning.contains("cannot be dispatched") && warning.contains("length is 0"),
        "{warning}"
    );
}

#[test]
fn layouts_reach_through_structs_and_addresses() {
    let info = Kernel {
        head: "OpCapability PhysicalStorageBufferAddresses OpExtension \"SPV_KHR_physical_storage_buffer\"",
        notes: "OpName %node \"Node\" OpMemberName %push 0 \"m\" OpDecorate %push Block OpDecorate %node Block
                OpMemberDecorate %push 0 Offset 16 OpMemberDecorate %push 0 RowMajor
                OpMemberDecorate %push 0 MatrixStride 16 OpMemberDecorate %push 1 Offset 64
                OpMemberDecorate %node 0 Offset 0 OpMemberDecorate %node 1 Offset 8 OpDecorate %row ArrayStride 16",
        globals: "OpTypeForwardPointer %to_node PhysicalStorageBuffer %row = OpTypeArray %uint %three
                  %node = OpTypeStruct %to_node %row %to_node = OpTypePointer PhysicalStorageBuffer %node
                  %vec3 = OpTypeVector %float 3 %mat = OpTypeMatrix %vec3 2 %push = OpTypeStruct %mat %to_node
                  %to_push = OpTypePointer PushConstant %push %pushed = OpVariable %to_push PushConstant
                  %to_address = OpTypePointer PushConstant %to_node %to_far = OpTypePointer PhysicalStorageBuffer %uint",
        main: "%p = OpAccessChain %to_address %pushed %one %address = OpLoad %to_node %p
               %far = OpAccessChain %to_far %address %one %zero OpStore %far %one Aligned 4",
        ..Kernel::default()
    };
    let info = describe(&info.text().replace("Logical", "PhysicalStorageBuffer64"), &[]);
    let push = &info["push_constants"][0];
    assert_eq!((&push["size"], &push["read"]), (&json!(72), &json!(true)));
    assert_eq!(
        push["members"][0],
        json!({ "name": "m", "type": "mat2x3<f32>", "offset": 16, "size": 40, "array_strides": [],
                "matrix_stride": 16, "row_major": true })
    );
    assert_eq!(info["addresses"], json!({ "read": false, "written": true }));
    let node = &info["structs"][0];
    assert_eq!((&node["name"], &node["members"][0]["type"]), (&json!("Node"), &json!("Node*")));
    let row = &node["members"][1];
    assert_eq!((&row["type"], &row["array_strides"]), (&json!("u32[3]"), &json!([16])));
    assert_eq!(info["vulkan"]["features"], json!(["bufferDeviceAddress"]));
}

#[test]
fn a_multiply_add_takes_its_signs_from_its_mask() {
    let info = Kernel {
        head: "OpCapability CooperativeMatrixKHR OpCapability Int8 OpExtension \"SPV_KHR_cooperative_matrix\"",
        globals: "%byte = OpTypeInt 8 0 %two = OpConstant %uint 2
                  %m = OpConstant %uint 8 %n = OpConstant %uint 16 %k = OpConstant %uint 32
                  %A = OpTypeCooperativeMatrixKHR %byte %three %m %k %zero
                  %B = OpTypeCooperativeMatrixKHR %byte %three %k %n %one
                  %C = OpTypeCooperativeMatrixKHR %uint %three %m %n %two %none = OpConstantNull %C",
        main: &format!(
            "{POINTERS} %x = OpCooperativeMatrixLoadKHR %A %pa %zero %k
             %y = OpCooperativeMatrixLoadKHR %B %pb %zero %k
             %z = OpCooperativeMatrixMulAddKHR %C %x %y %none MatrixASignedComponentsKHR|MatrixResultSignedComponentsKHR
             OpCooperativeMatrixStoreKHR %pc %z %zero %k"
        ),
        ..Kernel::default()
    }
    .info();
    assert_eq!(accesses(&info), ["ur", "ur", "uw", ""]);
    assert_eq!(
        info["matrices"][1],
        json!({ "rows": 32, "columns": 16, "type": "u8", "scope": "Subgroup", "use": "B" })
    );
    assert_eq!(
        info["multiply_adds"],
        json!([{ "m": 8, "n": 16, "k": 32, "a": "i8", "b": "u8", "c": "u32", "result": "i32",
                 "scope": "Subgroup", "saturating": false }])
    );
    assert_eq!(
        info["vulkan"],
        json!({ "version": "1.1", "extensions": ["VK_KHR_cooperative_matrix", "VK_KHR_shader_float16_int8"],
                "features": ["cooperativeMatrix", "shaderInt8"], "properties": [], "unavailable": [] })
    );
}

#[test]
fn a_tensor_is_followed_through_its_handle() {
    let info = Kernel {
        head: "OpCapability TensorsARM OpExtension \"SPV_ARM_tensors\"",
        notes: "OpDecorate %in DescriptorSet 1 OpDecorate %in Binding 0
                OpDecorate %out DescriptorSet 1 OpDecorate %out Binding 1",
        globals: "%tensor = OpTypeTensorARM %float %one %to_tensor = OpTypePointer UniformConstant %tensor
                  %in = OpVariable %to_tensor UniformConstant %out = OpVariable %to_tensor UniformConstant
                  %index = OpTypeArray %uint %one %at = OpConstantNull %index",
        main: "%from = OpLoad %tensor %in %to = OpLoad %tensor %out %n = OpTensorQuerySizeARM %uint %to %zero
               %x = OpTensorReadARM %float %from %at OpTensorWriteARM %to %at %x",
        ..Kernel::default()
    }
    .info();
    assert_eq!(accesses(&info)[4..], ["ur", "uw"]);
    let binding = &info["bindings"][4];
    assert_eq!((&binding["kind"], &binding["type"]), (&json!("tensor"), &json!("tensor<f32, 1>")));
}

#[test]
fn features_follow_the_width_and_the_memory_in_use() {
    let info = Kernel {
        head: "OpCapability AtomicFloat32AddEXT OpCapability DenormPreserve OpCapability Kernel
               OpCapability GroupNonUniformVote OpExtension \"SPV_EXT_shader_atomic_float_add\"",
        notes: "OpExecutionMode %main DenormPreserve 32",
        globals:
            "%to_shared = OpTypePointer Workgroup %float %sum = OpVariable %to_shared Workgroup
                  %half = OpConstant %float 0.5",
        main: "%x = OpAtomicFAddEXT %float %sum %one %zero %half",
        ..Kernel::default()
    }
    .info();
    assert_eq!(
        info["vulkan"],
        json!({ "version": "1.1", "extensions": ["VK_EXT_shader_atomic_float", "VK_KHR_shader_float_controls"],
                "features": ["shaderSharedFloat32AtomicAdd"],
                "properties": ["VK_SUBGROUP_FEATURE_VOTE_BIT", "shaderDenormPreserveFloat32"],
                "unavailable": ["Kernel"] })
    );
}

#[test]
fn a_compute_entry_point_is_known_beside_a_graphics_one() {
    let notes = "OpEntryPoint Vertex %draw \"draw\"";
    let functions = "%draw = OpFunction %void None %fn %first = OpLabel OpReturn OpFunctionEnd";
    let main = &format!("{POINTERS} OpStore %pb %one");
    let module =
        Module::assemble("k", Kernel { notes, main, functions, ..Kernel::default() }.text());
    let job = Job { entry: Some(Origin::named("test").give("main".into())), ..Job::default() };
    assert_eq!(accesses(&json!(Info::of(&module.unwrap(), &job).unwrap())), ["u", "uw", "u", ""]);
}

#[test]
fn a_graphics_module_shows_its_declarations() {
    let text = Kernel { main: POINTERS, ..Kernel::default() }.text();
    let text = text.replace("GLCompute", "Fragment").replace("LocalSize 8 4 1", "OriginUpperLeft");
    let info = describe(&text, &[]);
    assert_eq!(info["entry_points"][0]["stage"], "Fragment");
    let binding = &info["bindings"][3];
    assert_eq!((&binding["kind"], &binding["read"]), (&json!("storage-buffer"), &Value::Null));
    assert!(info["warnings"][0].as_str().unwrap().contains("read and written is unknown"));
}
