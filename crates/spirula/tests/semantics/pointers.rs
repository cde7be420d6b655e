//! Device addresses, and logical pointers that are chosen while the kernel runs.

use crate::assembly::{BARRIER, array_block, block, repeat, variable};
use crate::harness::{Test, address, wide};

/// `%start` is a `ty` in the push constants.
fn pushed(ty: &str) -> String {
    block("Push", &[(ty, 0)]) + &variable("push", "PushConstant", "Push", 0)
}

#[test]
fn a_linked_list_runs_through_several_buffers() {
    let visit = "show PhysicalStorageBuffer u32 %node %u32_1
                 %link = OpAccessChain %PhysicalStorageBuffer_Link %node %u32_0
                 %rest = OpLoad %Link %link Aligned 8
                 %bits = OpConvertPtrToU %u64 %rest
                 %ends = OpIEqual %bool %bits %u64_0
                 OpBranchConditional %ends %i_end %goes_on
                 %goes_on = OpLabel";
    let node = |next, value| [next, value];
    Test::new(
        "OpTypeForwardPointer %Link PhysicalStorageBuffer\n".to_owned()
            + &block("Node", &[("Link", 0), ("u32", 8)])
            + "%Link = OpTypePointer PhysicalStorageBuffer %Node\n"
            + &pushed("Link"),
        "%head = get PushConstant Link %push %u32_0\n".to_owned()
            + &repeat("i", "%lane", "%node = OpPhi %Link %head %i_start %rest %i_next", visit),
    )
    .lanes(6)
    .push(wide([address(1) + 16]))
    .buffer(wide(node(address(1), 20)))
    .buffer(wide([node(0, 30), node(address(0), 10)].concat()))
    .run()
    .reports(|lane| [10, 20, 30].into_iter().take(lane as usize));
}

#[test]
fn a_device_address_steps_back_and_may_leave_its_buffer_and_return() {
    Test::new(
        "OpDecorate %PhysicalStorageBuffer_u32 ArrayStride 8\n".to_owned() + &pushed("u64"),
        "%bits = get PushConstant u64 %push %u32_0
         %middle = OpConvertUToPtr %PhysicalStorageBuffer_u32 %bits
         %back = OpISub %u32 %u32_0 %lane
         %earlier = OpPtrAccessChain %PhysicalStorageBuffer_u32 %middle %back
         show PhysicalStorageBuffer u32 %earlier
         %moved = OpConvertPtrToU %u64 %earlier
         put u64 %moved
         %far = OpPtrAccessChain %PhysicalStorageBuffer_u32 %middle %i64_m1099511627776
         %home = OpPtrAccessChain %PhysicalStorageBuffer_u32 %far %i64_1099511627777
         show PhysicalStorageBuffer u32 %home
         %next_buffer = OpPtrAccessChain %PhysicalStorageBuffer_u32 %earlier %u32_0x20000000
         set PhysicalStorageBuffer u32 %lane %next_buffer",
    )
    .lanes(5)
    .push(wide([address(0) + 16]))
    .buffer(10..18)
    .buffer([9; 6])
    .run()
    .reports(|lane| [if lane < 3 { 14 - 2 * lane } else { 0 }, address(0) + 16 - 8 * lane, 16])
    .leaves(1, [2, 9, 1, 9, 0, 9]);
}

#[test]
fn wild_device_addresses_touch_nothing() {
    let start = address(1);
    let wild = [
        0,
        4,
        start - 4,
        start + 5,
        start + 8,
        start + (1 << 31),
        address(9),
        start | 1 << 48,
        start | 1 << 63,
        u64::MAX - 3,
        u64::MAX,
    ];
    Test::new(
        array_block("Addresses", "u32x2", 8)
            + &variable("addresses", "StorageBuffer", "Addresses", 0),
        "%halves = get StorageBuffer u32x2 %addresses %u32_0 %lane
         %pointer = OpBitcast %PhysicalStorageBuffer_u32 %halves
         set PhysicalStorageBuffer u32 %u32_7 %pointer
         show PhysicalStorageBuffer u32 %pointer
         %old = OpAtomicIAdd %u32 %pointer %u32_1 %u32_0 %u32_1
         put u32 %old",
    )
    .lanes(wild.len() as u32)
    .bind(0, wide(wild))
    .buffer([1, 2])
    .run()
    .reports(|_| [0, 0])
    .leaves(0, wide(wild))
    .leaves(1, [1, 2]);
}

/// `%a` and `%b` are buffers of words, and `%null` points to no word.
fn two_buffers(body: &str) -> Test {
    let declarations = array_block("Data", "u32", 4)
        + &variable("a", "StorageBuffer", "Data", 0)
        + &variable("b", "StorageBuffer", "Data", 1)
        + "%null = OpConstantNull %StorageBuffer_u32
           OpDecorate %StorageBuffer_u32 ArrayStride 4";
    Test::new(declarations, body).bind(0, 10..16).bind(1, 20..23)
}

#[test]
fn a_selected_pointer_keeps_the_bounds_of_its_own_buffer() {
    two_buffers(
        "%saved = OpVariable %Function_StorageBuffer_u32 Function
         %bit = OpBitwiseAnd %u32 %lane %u32_1
         %even = OpIEqual %bool %bit %u32_0
         %block = OpSelect %StorageBuffer_Data %even %a %b
         %word = OpAccessChain %StorageBuffer_u32 %block %u32_0 %lane
         %lost = OpIEqual %bool %lane %u32_2
         %chosen = OpSelect %StorageBuffer_u32 %lost %null %word
         OpStore %saved %chosen
         %restored = OpLoad %StorageBuffer_u32 %saved
         show StorageBuffer u32 %restored
         OpStore %restored %lane",
    )
    .lanes(7)
    .run()
    .reports(|lane| [[10, 21, 0, 0, 14, 0, 0][lane as usize]])
    .leaves(0, [0, 11, 12, 13, 4, 15])
    .leaves(1, [20, 1, 22]);
}

#[test]
fn a_carried_pointer_that_steps_before_its_buffer_stays_outside() {
    let walk = "show StorageBuffer u32 %cursor
                %moved = OpPtrAccessChain %StorageBuffer_u32 %cursor %i32_m1";
    two_buffers(&format!(
        "%start = OpAccessChain %StorageBuffer_u32 %a %u32_0 %lane
         {}%forward = OpPtrAccessChain %StorageBuffer_u32 %cursor %u32_2
         show StorageBuffer u32 %forward",
        repeat(
            "i",
            "%u32_2",
            "%cursor = OpPhi %StorageBuffer_u32 %start %i_start %moved %i_next",
            walk
        )
    ))
    .lanes(7)
    .run()
    .reports(|lane| match lane {
        0 => [10, 0, 0],
        1 => [11, 10, 0],
        // Just past the end is not yet outside for good.
        6 => [0, 15, 0],
        _ => [10 + lane, 9 + lane, 10 + lane],
    });
}

#[test]
fn a_function_returns_a_pointer_into_workgroup_memory() {
    Test::new(
        "%Array = OpTypeArray %u32 %u32_4\n%Pick = OpTypeFunction %Workgroup_u32 %u32\n".to_owned()
            + &variable("low", "Workgroup", "Array", 0)
            + &variable("high", "Workgroup", "Array", 0),
        format!(
            "%own = OpFunctionCall %Workgroup_u32 %pick %lane
             OpStore %own %id
             {BARRIER}
             %mirror = OpISub %u32 %u32_7 %lane
             %other = OpFunctionCall %Workgroup_u32 %pick %mirror
             show Workgroup u32 %other
             show Workgroup u32 %high %u32_1"
        ),
    )
    .functions(
        "%pick = OpFunction %Workgroup_u32 None %Pick
         %index = OpFunctionParameter %u32
         %pick_entry = OpLabel
         %is_low = OpULessThan %bool %index %u32_4
         %array = OpSelect %Workgroup_Array %is_low %low %high
         %within = OpUMod %u32 %index %u32_4
         %element = OpAccessChain %Workgroup_u32 %array %within
         OpReturnValue %element
         OpFunctionEnd",
    )
    .groups(2, 8)
    .run()
    .reports(|id| [id ^ 7, id / 8 * 8 + 5]);
}

#[test]
fn pointers_into_one_array_compare_and_subtract() {
    Test::new(
        "%Vectors = OpTypeArray %u32x3 %u32_8\n".to_owned()
            + &variable("vectors", "Workgroup", "Vectors", 0),
        "%a = OpAccessChain %Workgroup_u32x3 %vectors %lane
         %b = OpAccessChain %Workgroup_u32x3 %vectors %u32_5
         %difference = OpPtrDiff %u32 %a %b
         %equal = OpPtrEqual %bool %a %b
         %unequal = OpPtrNotEqual %bool %a %b
         put u32 %difference\nput bool %equal\nput bool %unequal",
    )
    .lanes(8)
    .run()
    .reports(|lane| [(lane as u32).wrapping_sub(5).into(), (lane == 5).into(), (lane != 5).into()]);
}
