//! Outside its variable or bound range, a read gives zero and a write is dropped.

use crate::assembly::{array, array_block, block, variable};
use crate::harness::Test;

const WRITABLE: [&str; 4] = ["Function", "Private", "Workgroup", "StorageBuffer"];

/// Some would wrap round to the start of an array of words, if offsets had 32 or 64 bits.
const WILD_INDICES: [(&str, &str); 11] = [
    ("u32", "4"),
    ("i32", "m1"),
    ("u32", "0x20000000"),
    ("u32", "0x40000000"),
    ("u32", "0x80000000"),
    ("i8", "m128"),
    ("i16", "m1"),
    ("i64", "m1"),
    ("u64", "0x100000000"),
    ("u64", "0x4000000000000000"),
    ("u64", "0x8000000000000001"),
];

/// `%before`, `%data` and `%after` each hold an array of four words, which are 1 to 4, 5 to 8 and 9
/// to 12. As buffers they are neighbouring views of one.
fn neighbours(class: &str, body: &str) -> Test {
    let mut types = match class {
        "StorageBuffer" => array("Array", "u32", 4, 4) + &block("Data", &[("Array", 0)]),
        _ => "%Array = OpTypeArray %u32 %u32_4\n%Data = OpTypeStruct %Array\n".to_owned(),
    };
    let (mut start, mut end) = (String::new(), String::new());
    for (name, binding) in [("before", 0), ("data", 1), ("after", 2)] {
        *if class == "Function" { &mut start } else { &mut types } +=
            &variable(name, class, "Data", binding);
        for index in 0..4 {
            start += &format!(
                "set {class} u32 %u32_{} %{name} %u32_0 %u32_{index}\n",
                4 * binding + index + 1
            );
            end += &format!("show {class} u32 %{name} %u32_0 %u32_{index}\n");
        }
    }
    Test::new(types, start + body + &end)
        .buffer([0; 12])
        .view(0, 0..16)
        .view(1, 16..32)
        .view(2, 32..48)
}

/// Defines `%index`, as a constant or as a value that is known only when the kernel runs.
fn wild_indices() -> impl Iterator<Item = String> {
    WILD_INDICES.into_iter().flat_map(|(ty, value)| {
        [
            format!("%index = OpCopyObject %{ty} %{ty}_{value}\n"),
            format!(
                "%always = OpULessThan %bool %id %u32_9
                 %index = OpSelect %{ty} %always %{ty}_{value} %{ty}_0\n"
            ),
        ]
    })
}

#[test]
fn wild_indices_miss_in_every_writable_class() {
    for class in WRITABLE {
        for index in wild_indices() {
            println!("{class}: {index}");
            let body = format!(
                "{index}set {class} u32 %u32_77 %data %u32_0 %index
                 show {class} u32 %data %u32_0 %index\n"
            );
            neighbours(class, &body).run().reports(|_| 0..13);
        }
    }
}

#[test]
fn wild_indices_read_zero_from_uniforms_and_push_constants() {
    for class in ["Uniform", "PushConstant"] {
        for index in wild_indices() {
            let types = array("Array", "u32", 4, 4) + &block("Data", &[("Array", 0)]);
            Test::new(
                types + &variable("data", class, "Data", 0),
                format!("{index}show {class} u32 %data %u32_0 %index"),
            )
            .push(1..5)
            .buffer(1..13)
            .view(0, 16..32)
            .run()
            .reports(|_| [0]);
        }
    }
}

#[test]
fn only_the_lanes_that_overrun_miss() {
    Test::new(
        array_block("Data", "u32", 4) + &variable("data", "StorageBuffer", "Data", 0),
        "%index = OpISub %u32 %id %u32_3
         show StorageBuffer u32 %data %u32_0 %index
         set StorageBuffer u32 %u32_0 %data %u32_0 %index",
    )
    .groups(2, 32)
    .buffer(1..80)
    .view(0, 16..16 + 4 * 41)
    .run()
    .reports(|id| [if (3..44).contains(&id) { id + 2 } else { 0 }])
    .leaves(0, (1..80).map(|word| if (5..46).contains(&word) { 0 } else { word }));
}

#[test]
fn a_vector_across_the_end_keeps_its_whole_scalars() {
    Test::new(
        array_block("Data", "u32x4", 16) + &variable("data", "StorageBuffer", "Data", 0),
        "%old = get StorageBuffer u32x4 %data %u32_0 %lane
         %y = OpCompositeExtract %u32 %old 1
         %z = OpCompositeExtract %u32 %old 2
         put u32 %y
         put u32 %z
         %new = OpCompositeConstruct %u32x4 %lane %lane %lane %lane
         set StorageBuffer u32x4 %new %data %u32_0 %lane",
    )
    .lanes(3)
    .buffer(10..22)
    .view(0, 0..27)
    .run()
    .reports(|lane| [[11, 12], [15, 0], [0, 0]][lane as usize])
    .leaves(0, [0, 0, 0, 0, 1, 1, 16, 17, 18, 19, 20, 21]);
}

#[test]
fn an_inner_overrun_reaches_the_next_member_but_a_negative_index_never_returns() {
    for class in ["Private", "Workgroup"] {
        Test::new(
            "%Row = OpTypeArray %u16 %u32_2
             %Rows = OpTypeArray %Row %u32_2
             %Data = OpTypeStruct %Rows %u32\n"
                .to_owned()
                + &variable("data", class, "Data", 0),
            format!(
                "set {class} u32 %u32_0x11112222 %data %u32_1
                 set {class} u16 %u16_5 %data %u32_0 %u32_0 %u32_1
                 %three = OpIAdd %u32 %id %u32_3
                 %minus = OpISub %u32 %id %u32_1
                 show {class} u16 %data %u32_0 %u32_1 %three
                 set {class} u16 %u16_0x3333 %data %u32_0 %u32_1 %three
                 show {class} u32 %data %u32_1
                 show {class} u16 %data %u32_0 %u32_1 %minus
                 show {class} u16 %data %u32_0 %minus %three"
            ),
        )
        .run()
        .reports(|_| [0x1111, 0x3333_2222, 0, 0]);
    }
}

#[test]
fn one_invocation_cannot_reach_the_private_memory_of_another() {
    Test::new(
        "%Array = OpTypeArray %u32 %u32_3",
        "%array = OpVariable %Function_Array Function
         %mark = OpIAdd %u32 %lane %u32_100
         set Function u32 %mark %array %lane
         show Function u32 %array %u32_0
         show Function u32 %array %u32_2
         show Function u32 %array %lane",
    )
    .lanes(20)
    .run()
    .reports(|lane| {
        [lane == 0, lane == 2, lane < 3].map(|marked| if marked { 100 + lane } else { 0 })
    });
}
