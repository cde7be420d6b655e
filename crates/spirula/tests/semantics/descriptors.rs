//! How a kernel finds what the host gives it.

use spirula_ir::SpecValue;

use crate::assembly::{array_block, block, structure, variable};
use crate::harness::Test;

#[test]
fn a_buffer_block_in_the_uniform_class_is_writable() {
    Test::new(
        structure("Data", &[("u32", 0), ("u32", 8)])
            + "OpDecorate %Data BufferBlock\n"
            + &variable("data", "Uniform", "Data", 3),
        "%value = get Uniform u32 %data %u32_0
         set Uniform u32 %value %data %u32_1",
    )
    .spirv_1_3()
    .bind(3, [5, 6, 7])
    .run()
    .leaves(0, [5, 6, 5]);
}

#[test]
fn each_invocation_picks_its_own_descriptor() {
    for array in ["OpTypeArray %Data %u32_4", "OpTypeRuntimeArray %Data"] {
        Test::new(
            array_block("Data", "u32", 4)
                + &format!("%Many = {array}\nOpDecorate %which NonUniform\n")
                + &variable("many", "StorageBuffer", "Many", 0)
                + &variable("after", "StorageBuffer", "Data", 1),
            "%which = OpISub %u32 %lane %u32_1
             show StorageBuffer u32 %many %which %u32_0 %u32_0
             %one = OpAccessChain %StorageBuffer_Data %many %which
             %length = OpArrayLength %u32 %one 0
             put u32 %length
             set StorageBuffer u32 %lane %one %u32_0 %u32_1
             show StorageBuffer u32 %after %u32_0 %u32_0",
        )
        .lanes(7)
        .bind(0, [10, 0])
        .bind(0, [20, 0, 0])
        .bind(0, [30])
        .bind(1, [40, 41])
        .run()
        .reports(|lane| match lane {
            1 => [10, 2, 40],
            2 => [20, 3, 40],
            3 => [30, 1, 40],
            // Before the array, not bound, and past the array.
            _ => [0, 0, 40],
        })
        .leaves(0, [10, 1])
        .leaves(1, [20, 2, 0])
        .leaves(3, [40, 41]);
    }
}

#[test]
fn uniform_buffers_come_in_arrays_too() {
    Test::new(
        block("Data", &[("u32", 4)])
            + "%Many = OpTypeArray %Data %u32_2\n"
            + &variable("many", "Uniform", "Many", 0),
        "show Uniform u32 %many %group %u32_0",
    )
    .groups(2, 3)
    .bind(0, [0, 10])
    .bind(0, [0, 11])
    .run()
    .reports(|id| [10 + id / 3]);
}

#[test]
fn views_and_variables_alias_one_buffer() {
    Test::new(
        array_block("Words", "u32", 4)
            + &array_block("Bytes", "u8", 1)
            + &variable("words", "StorageBuffer", "Words", 0)
            + &variable("bytes", "StorageBuffer", "Bytes", 0)
            + &variable("tail", "StorageBuffer", "Words", 1)
            + "OpDecorate %words Aliased\nOpDecorate %bytes Aliased\nOpDecorate %tail Aliased",
        "show StorageBuffer u32 %tail %u32_0 %u32_0
         set StorageBuffer u32 %u32_0x0A0B %words %u32_0 %u32_4
         set StorageBuffer u8 %u8_0x0C %bytes %u32_0 %u32_17
         show StorageBuffer u32 %tail %u32_0 %u32_0",
    )
    .bind(0, 0..6)
    .view(1, 16..24)
    .run()
    .reports(|_| [4, 0x0C0B]);
}

#[test]
fn array_length_counts_whole_elements_in_the_bound_range() {
    for (range, length) in [(8, 0), (16, 0), (27, 0), (28, 1), (60, 3), (64, 4)] {
        Test::new(
            "%Items = OpTypeRuntimeArray %u32\nOpDecorate %Items ArrayStride 12\n".to_owned()
                + &block("Data", &[("u32", 0), ("Items", 16)])
                + &variable("data", "StorageBuffer", "Data", 0),
            "%length = OpArrayLength %u32 %data 1\nput u32 %length",
        )
        .buffer(0..40)
        .view(0, 32..32 + range)
        .run()
        .reports(|_| [length]);
    }
}

#[test]
fn push_constants_may_start_at_an_offset() {
    Test::new(
        block("Push", &[("u32", 4), ("u64", 8)]) + &variable("push", "PushConstant", "Push", 0),
        "show PushConstant u32 %push %u32_0\nshow PushConstant u64 %push %u32_1",
    )
    .push([1, 2, 3, 4])
    .run()
    .reports(|_| [2, 0x4_0000_0003]);
}

#[test]
fn specialization_constants_give_values_and_sizes() {
    let test = Test::new(
        "%count = OpSpecConstant %u32 2
         %flag = OpSpecConstantFalse %bool
         %scale = OpSpecConstant %f32 1.5
         %shift = OpSpecConstant %i64 -1
         OpDecorate %count SpecId 0
         OpDecorate %flag SpecId 1
         OpDecorate %scale SpecId 2
         OpDecorate %shift SpecId 7
         %twice = OpSpecConstantOp %u32 IMul %count %u32_2
         %Array = OpTypeArray %u32 %twice",
        "%array = OpVariable %Function_Array Function
         put u32 %twice
         put bool %flag
         put f32 %scale
         put i64 %shift
         set Function u32 %u32_9 %array %lane
         show Function u32 %array %lane",
    )
    .lanes(8);
    let inside = |lane, size| if lane < size { 9 } else { 0 };
    test.run().reports(|lane| [4, 0, 0x3FC0_0000, u64::MAX, inside(lane, 4)]);
    test.constant(0, SpecValue::Int(3))
        .constant(1, SpecValue::Bool(true))
        .constant(2, SpecValue::Float(-2.0))
        .constant(7, SpecValue::Int(1 << 40))
        .run()
        .reports(|lane| [6, 1, 0xC000_0000, 1 << 40, inside(lane, 6)]);
}
