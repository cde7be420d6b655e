//! Workgroup, private and function variables, and the built-in inputs.

use crate::assembly::{BARRIER, array, array_block, block, repeat, variable, when};
use crate::harness::Test;

#[test]
fn every_workgroup_starts_afresh() {
    for (class, initializer, first) in [
        ("Workgroup", "", 0),
        ("Workgroup", "%nothing", 0),
        ("Private", "", 0),
        ("Private", "%u32_7", 7),
        ("Function", "", 0),
        ("Function", "%u32_7", 7),
    ] {
        let declaration = format!("%cell = OpVariable %{class}_u32 {class} {initializer}");
        let (global, local) =
            if class == "Function" { ("", &*declaration) } else { (&*declaration, "") };
        Test::new(
            format!("%nothing = OpConstantNull %u32\n{global}"),
            format!(
                "{local}\nshow {class} u32 %cell\nOpStore %cell %u32_9\nshow {class} u32 %cell"
            ),
        )
        .groups(300, 1)
        .run()
        .reports(|_| [first, 9]);
    }
}

#[test]
fn a_barrier_passes_values_round_workgroups_of_any_size() {
    for size in [[1, 1, 1], [3, 1, 1], [33, 1, 1], [5, 7, 3], [1024, 1, 1]] {
        let count: u32 = size.iter().product();
        let pass_on = format!(
            "set Workgroup u32 %held %ring %lane
             {BARRIER}
             %taken = get Workgroup u32 %ring %right
             {BARRIER}"
        );
        Test::new(
            format!("%Ring = OpTypeArray %u32 %u32_{count}\n") + &variable("ring", "Workgroup", "Ring", 0),
            format!("%successor = OpIAdd %u32 %lane %u32_1\n%right = OpUMod %u32 %successor %u32_{count}\n")
                + &repeat("i", "%u32_5", "%held = OpPhi %u32 %id %i_start %taken %i_next", &pass_on)
                + "put u32 %held",
        )
        .grid([3, 1, 1], size)
        .run()
        .reports(|id| [id - id % u64::from(count) + (id + 5) % u64::from(count)]);
    }
}

#[test]
fn workgroup_blocks_alias_and_each_keeps_its_own_bounds() {
    Test::new(
        "OpCapability WorkgroupMemoryExplicitLayoutKHR
         OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"
         OpDecorate %long Aliased
         OpDecorate %short Aliased\n"
            .to_owned()
            + &array("Longs", "u64", 2, 8)
            + &array("Words", "u32", 2, 4)
            + &block("Long", &[("Longs", 0)])
            + &block("Short", &[("Words", 4)])
            + &variable("short", "Workgroup", "Short", 0)
            + &variable("long", "Workgroup", "Long", 0),
        format!(
            "%writes = OpIEqual %bool %lane %u32_0\n{}{BARRIER}\nshow Workgroup u32 %short %u32_0 %lane",
            when(
                "first",
                "%writes",
                "set Workgroup u64 %u64_0x200000001 %long %u32_0 %u32_0
                 set Workgroup u64 %u64_0x400000003 %long %u32_0 %u32_1"
            )
        ),
    )
    .lanes(3)
    .run()
    .reports(|lane| [[2, 3, 0][lane as usize]]);
}

#[test]
fn a_struct_of_mixed_widths_survives_a_variable() {
    for class in ["Private", "Workgroup"] {
        Test::new(
            "%Mixed = OpTypeStruct %bool %u8 %u16 %u64 %bool %u32
             %Array = OpTypeArray %Mixed %u32_6\n"
                .to_owned()
                + &variable("array", class, "Array", 0),
            format!(
                "%low = OpULessThan %bool %lane %u32_2
                 %byte = OpUConvert %u8 %lane
                 %mixed = OpCompositeConstruct %Mixed %low %byte %u16_0xFFFF %u64_0x123456789 %true %id
                 set {class} Mixed %mixed %array %lane
                 set {class} u16 %u16_0x0102 %array %lane %u32_2\n"
            ) + &["bool", "u8", "u16", "u64", "bool", "u32"]
                .iter()
                .zip(0..)
                .map(|(ty, member)| format!("show {class} {ty} %array %lane %u32_{member}\n"))
                .collect::<String>(),
        )
        .lanes(6)
        .run()
        .reports(|lane| [(lane < 2).into(), lane, 0x0102, 0x1_2345_6789, 1, lane]);
    }
}

#[test]
fn a_store_in_a_branch_changes_only_the_invocations_that_take_it() {
    Test::new(
        "%Table = OpTypeArray %u32 %u32_3
         %table = OpConstantComposite %Table %u32_10 %u32_20 %u32_30",
        "%array = OpVariable %Function_Table Function %table
         %index = OpUMod %u32 %lane %u32_3
         %low = OpULessThan %bool %lane %u32_7\n"
            .to_owned()
            + &when("some", "%low", "set Function u32 %u32_5 %array %u32_1")
            + "show Function u32 %array %index",
    )
    .lanes(20)
    .run()
    .reports(|lane| [[10, if lane < 7 { 5 } else { 20 }, 30][lane as usize % 3]]);
}

#[test]
fn the_last_invocation_of_a_subgroup_wins_a_store() {
    Test::new(
        array_block("Data", "u32", 4) + &variable("data", "StorageBuffer", "Data", 0),
        "%third = OpUMod %u32 %lane %u32_3
         set StorageBuffer u32 %lane %data %u32_0 %third
         %low = OpULessThan %bool %lane %u32_13\n"
            .to_owned()
            + &when("some", "%low", "set StorageBuffer u32 %lane %data %u32_0 %u32_3"),
    )
    .lanes(32)
    .bind(0, [0; 4])
    .run()
    .leaves(0, [30, 31, 29, 12]);
}

#[test]
fn ids_cover_a_grid_of_three_dimensions() {
    let input = |name: &str| {
        variable(name, "Input", "u32x3", 0) + &format!("OpDecorate %{name} BuiltIn {name}\n")
    };
    let grid = "%Row = OpTypeArray %u32x3 %u32_6\nOpDecorate %Row ArrayStride 16\n".to_owned()
        + &array("Plane", "Row", 6, 96)
        + &array_block("Data", "Plane", 576);
    let cell = |index: u32| {
        let (x, y, z) = (index % 6, index / 6 % 6, index / 36);
        [x % 3 + 2, y % 2 + 3, z % 2 + 4, 0]
    };
    Test::new(
        grid + &variable("data", "StorageBuffer", "Data", 0)
            + &["GlobalInvocationId", "LocalInvocationId", "NumWorkgroups"].map(input).concat(),
        "%x = get Input u32 %GlobalInvocationId %u32_0
         %y = get Input u32 %GlobalInvocationId %u32_1
         %z = get Input u32 %GlobalInvocationId %u32_2
         %local = OpLoad %u32x3 %LocalInvocationId
         %count = OpLoad %u32x3 %NumWorkgroups
         %sum = OpIAdd %u32x3 %local %count
         set StorageBuffer u32x3 %sum %data %u32_0 %z %y %x",
    )
    .grid([2, 3, 4], [3, 2, 2])
    .bind(0, [0; 4 * 288])
    .run()
    .leaves(0, (0..288).flat_map(cell));
}
