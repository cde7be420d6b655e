//! Tests of all that is decided before a device is touched.

use spirula_base::{ErrorKind, Result};
use spirula_ir::{Descriptor, Module, SpecValue, Specialization};
use spirula_runtime::{Address, Dispatch, Kernel, Memory, View};
use spirula_spirv::Capability;

use crate::addresses::{Slots, Translation};
use crate::descriptors::Shape;
use crate::needs::Needs;
use crate::support::Support;

/// Reads a storage buffer into 4096 words of shared memory.
const PLAIN: &str = r#"; Version: 1.3
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 128 1 1
    OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
    OpDecorate %input DescriptorSet 0  OpDecorate %input Binding 0
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %u32 = OpTypeInt 32 0
    %zero = OpConstant %u32 0  %length = OpConstant %u32 4096
    %Block = OpTypeStruct %u32  %to_block = OpTypePointer StorageBuffer %Block
    %input = OpVariable %to_block StorageBuffer
    %Tile = OpTypeArray %u32 %length  %to_tile = OpTypePointer Workgroup %Tile
    %tile = OpVariable %to_tile Workgroup  %to_cell = OpTypePointer Workgroup %u32
    %main = OpFunction %void None %fn  %entry = OpLabel
    %block = OpLoad %Block %input  %word = OpCompositeExtract %u32 %block 0
    %cell = OpAccessChain %to_cell %tile %zero  OpStore %cell %word
    OpReturn  OpFunctionEnd"#;

/// The push constants are `{ Node *list; u64 number; }`, and a node is `{ u64 data; Node *next; }`.
const LIST: &str = r#"; Version: 1.5
    OpCapability Shader  OpCapability Int64  OpCapability PhysicalStorageBufferAddresses
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "main" %push
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Node Block  OpMemberDecorate %Node 0 Offset 0  OpMemberDecorate %Node 1 Offset 8
    OpDecorate %Push Block  OpMemberDecorate %Push 0 Offset 0  OpMemberDecorate %Push 1 Offset 8
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %u64 = OpTypeInt 64 0  %u32 = OpTypeInt 32 0
    %zero = OpConstant %u32 0  %one = OpConstant %u32 1  %fixed = OpConstant %u64 0x100000000
    OpTypeForwardPointer %to_node PhysicalStorageBuffer
    %Node = OpTypeStruct %u64 %to_node  %to_node = OpTypePointer PhysicalStorageBuffer %Node
    %to_u64 = OpTypePointer PhysicalStorageBuffer %u64  %to_local = OpTypePointer Function %u64
    %Push = OpTypeStruct %to_node %u64  %to_push = OpTypePointer PushConstant %Push
    %push = OpVariable %to_push PushConstant  %to_number = OpTypePointer PushConstant %u64
    %to_list = OpTypePointer PushConstant %to_node
    %main = OpFunction %void None %fn  %entry = OpLabel  %local = OpVariable %to_local Function
    %member = OpAccessChain %to_number %push %one  %number = OpLoad %u64 %member
    BODY
    OpReturn  OpFunctionEnd"#;

fn needs(assembly: &str, specialization: &Specialization) -> Result<Needs> {
    let flat = spirula_spirv::Module::assemble("k.spvasm", assembly)?;
    Needs::of(
        &Kernel { module: Module::import(&flat)?, spirv: Some(flat.to_words()) },
        specialization,
    )
}

fn list(body: &str) -> Result<Needs> {
    needs(&LIST.replace("BODY", body), &Specialization::default())
}

fn refusal<T>(result: Result<T>) -> String {
    let error = result.err().expect("it is refused");
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    error.to_string()
}

#[test]
fn a_kernel_past_the_device_is_refused() {
    let check = |from, to, subgroup_size| {
        let specialization = Specialization { subgroup_size, ..Specialization::default() };
        Support::least().check_kernel(&needs(&PLAIN.replace(from, to), &specialization)?)
    };
    assert_eq!(check("", "", Some(16)), Ok(()));
    let extension = "Shader OpExtension \"SPV_KHR_maximal_reconvergence\"";
    for (from, to, subgroup_size, expected) in [
        ("1.3", "1.6", None, "needs SPIR-V 1.6, which Tiny does not support"),
        ("Shader", "Shader OpCapability Float64", None, "needs the capability Float64"),
        ("Shader", extension, None, "needs the extension SPV_KHR_maximal_reconvergence"),
        ("128 1 1", "1 1 65", None, "65 invocations along z in a workgroup, but Tiny allows 64"),
        ("128 1 1", "16 9 1", None, "144 invocations in a workgroup, but Tiny allows 128"),
        ("4096", "4097", None, "16388 bytes of shared memory, but Tiny allows 16384"),
        ("", "", Some(64), "its subgroups have 8 to 32 invocations"),
        ("", "", Some(8), "16 subgroups in a workgroup, but Tiny allows 8"),
    ] {
        let message = refusal(check(from, to, subgroup_size));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_kernel_with_no_words_of_its_own_is_exported() {
    let flat = spirula_spirv::Module::assemble("k.spvasm", LIST.replace("BODY", "")).unwrap();
    let kernel = Kernel { module: Module::import(&flat).unwrap(), spirv: None };
    let needs = Needs::of(&kernel, &Specialization::default()).unwrap();
    assert!(needs.capabilities.contains(&Capability::PhysicalStorageBufferAddresses));
}

#[test]
fn a_dispatch_past_the_device_is_refused() {
    let check = |class, set, groups, offset| {
        let assembly =
            PLAIN.replace("StorageBuffer", class).replace("Set 0", &format!("Set {set}"));
        let interface = needs(&assembly, &Specialization::default())?.interface;
        let (mut bytes, descriptor) = (vec![0; 20_000], Descriptor { set, binding: 0 });
        let buffers = vec![(Address::new(1 << 32)?, Memory::new(&mut bytes)?)];
        let views = vec![View { descriptor, element: 0, buffer: 0, offset, range: None }];
        let dispatch = Dispatch { groups: [1, groups, 1], buffers, views, ..Dispatch::default() };
        Support::least()
            .check_dispatch(&Shape::of(&interface, &interface.bind(&dispatch)?)?, &dispatch)
    };
    assert_eq!(check("StorageBuffer", 3, 65535, 256), Ok(()));
    assert_eq!(check("Uniform", 0, 1, 4096), Ok(()));
    for (result, expected) in [
        (check("StorageBuffer", 4, 1, 0), "5 descriptor sets, but Tiny allows 4"),
        (check("StorageBuffer", 0, 65536, 0), "65536 workgroups along y, but Tiny allows 65535"),
        (check("StorageBuffer", 0, 1, 16), "starts at offset 16, but Tiny needs a multiple of 256"),
        (check("Uniform", 0, 1, 0), "20000 bytes at binding 0, but Tiny allows 16384"),
    ] {
        let message = refusal(result);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn each_specialization_constant_takes_its_own_width() {
    let ids = "OpDecorate %a SpecId 0  OpDecorate %b SpecId 1  OpDecorate %c SpecId 2  OpDecorate %d SpecId 7";
    let constants =
        "%i8 = OpTypeInt 8 1  %f16 = OpTypeFloat 16  %bool = OpTypeBool  %f64 = OpTypeFloat 64
        %a = OpSpecConstant %i8 0  %b = OpSpecConstant %f16 0  %c = OpSpecConstantFalse %bool
        %d = OpSpecConstant %f64 0";
    let assembly = PLAIN.replace("%void = ", &format!("{ids} {constants} %void = "));
    let values =
        [SpecValue::Int(-2), SpecValue::Int(1), SpecValue::Bool(true), SpecValue::Float(-2.0)];
    let constants = [0, 1, 2, 7].into_iter().zip(values).chain([(9, values[0])]).collect();
    let specialization = Specialization { constants, ..Specialization::default() };
    let constants = needs(&assembly, &specialization).unwrap().constants;
    assert_eq!(constants.data, [0xfe, 0, 0, 0x3c, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xc0]);
    let entries = constants.entries.iter().map(|it| (it.constant_id, it.offset, it.size));
    assert!(entries.eq([(0, 0, 1), (1, 2, 2), (2, 4, 4), (7, 8, 8)]));
}

const HOST: u64 = 1 << 32;
const DEVICE: u64 = 0x7000;

/// The push constants and the one buffer as a device gets them, in pieces that split a pointer.
fn translated(needs: &Needs, push: [u64; 2], buffer: [u64; 4]) -> Result<Vec<u64>> {
    let mut bytes = buffer.map(u64::to_le_bytes).concat();
    let mut copy = bytes.clone();
    let dispatch = Dispatch {
        push: push.map(u64::to_le_bytes).concat(),
        buffers: vec![(Address::new(HOST)?, Memory::new(&mut bytes)?)],
        ..Dispatch::default()
    };
    let translation =
        Translation::new(Slots::find(needs, &dispatch)?, &dispatch, [DEVICE].into_iter());
    copy.chunks_mut(11)
        .zip((0..).step_by(11))
        .for_each(|(piece, at)| translation.edit(0, at, piece));
    let all = [translation.push(), copy.clone()].concat();
    dispatch.buffers[0].1.write(&copy);
    translation.restore();
    assert_eq!(bytes, buffer.map(u64::to_le_bytes).concat());
    Ok(all.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
}

#[test]
fn pointers_are_followed_round_a_cycle_and_numbers_are_left_alone() {
    let words = translated(&list("").unwrap(), [HOST, HOST], [HOST, HOST + 16, HOST, HOST]);
    assert_eq!(words.unwrap(), [DEVICE, HOST, HOST, DEVICE + 16, HOST, DEVICE]);
}

#[test]
fn a_number_that_becomes_a_pointer_is_translated() {
    let body =
        "OpStore %local %number  %copy = OpLoad %u64 %local  %p = OpConvertUToPtr %to_u64 %copy";
    let words = translated(&list(body).unwrap(), [HOST, HOST + 32], [HOST, 0, 0, 0]);
    assert_eq!(words.unwrap(), [DEVICE, DEVICE + 32, HOST, 0, 0, 0]);
}

#[test]
fn a_number_that_only_gives_an_offset_is_left_alone() {
    let with_offset = |offset| {
        let body = format!(
            "%first = OpAccessChain %to_list %push %zero  %list = OpLoad %to_node %first
            %base = OpConvertPtrToU %u64 %list  {offset}
            %sum = OpIAdd %u64 %base %offset  %p = OpConvertUToPtr %to_u64 %sum"
        );
        translated(&list(&body).unwrap(), [HOST, HOST + 8], [0; 4]).unwrap()[1]
    };
    assert_eq!(with_offset("%offset = OpIMul %u64 %number %fixed"), HOST + 8);
    assert_eq!(with_offset("%offset = OpUMod %u64 %number %fixed"), HOST + 8);
    let rounded = "%units = OpUDiv %u64 %number %fixed  %offset = OpIMul %u64 %units %fixed";
    assert_eq!(with_offset(rounded), DEVICE + 8);
}

#[test]
fn an_address_that_cannot_be_translated_is_refused() {
    let error = translated(&list("").unwrap(), [HOST, 0], [0, HOST + 33, 0, 0]).unwrap_err();
    let expected =
        "the pointer at byte 8 of the buffer at 0x100000000 is 0x100000021, which is in no buffer";
    assert_eq!(error.message(), expected);
    assert!(refusal(list("%p = OpConvertUToPtr %to_u64 %fixed")).contains("from constants"));
    let chase = "%p = OpConvertUToPtr %to_u64 %number  %next = OpLoad %u64 %p Aligned 8
        %q = OpConvertUToPtr %to_u64 %next";
    assert!(refusal(list(chase)).contains("through a computed pointer"));
}
