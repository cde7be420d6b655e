//! Atomic operations, on buffers, workgroup memory and device addresses.

use crate::assembly::{BARRIER, array_block, block, repeat, variable};
use crate::harness::{Test, address, wide};

/// Device scope, and no ordering.
const RELAXED: &str = "%u32_1 %u32_0";

/// Runs `instruction` on a `%cell` of type `ty` that holds the constant `start`, in each class. The
/// kernel reports the instruction's `%old` and then the cell.
fn check(ty: &str, start: &str, instruction: &str, expected: [u64; 2]) {
    for class in ["StorageBuffer", "Workgroup", "PhysicalStorageBuffer"] {
        println!("{class} {ty} {start}: {instruction}");
        let (declarations, cell) = match class {
            "Workgroup" => (variable("cell", class, ty, 0), String::new()),
            "StorageBuffer" => (
                block("Data", &[(ty, 8)]) + &variable("data", class, "Data", 0),
                format!("%cell = OpAccessChain %{class}_{ty} %data %u32_0"),
            ),
            _ => (
                String::new(),
                format!("%cell = OpConvertUToPtr %{class}_{ty} %u64_{}", address(0) + 8),
            ),
        };
        let body = format!(
            "{cell}
             OpAtomicStore %cell {RELAXED} %{ty}_{start}
             %old = {instruction}
             %new = OpAtomicLoad %{ty} %cell {RELAXED}
             put {ty} %old
             put {ty} %new"
        );
        Test::new(declarations, body).bind(0, [0; 4]).run().reports(|_| expected);
    }
}

#[test]
fn integer_atomics_give_the_old_value_and_leave_the_new() {
    for (ty, mask) in [("i32", u64::from(u32::MAX)), ("i64", u64::MAX)] {
        for (op, operands, new) in [
            ("Exchange", "%T_12", 12_i64),
            ("IAdd", "%T_12", 6),
            ("ISub", "%T_12", -18),
            ("IIncrement", "", -5),
            ("IDecrement", "", -7),
            ("SMin", "%T_12", -6),
            ("UMin", "%T_12", 12),
            ("SMax", "%T_12", 12),
            ("UMax", "%T_12", -6),
            ("And", "%T_12", 8),
            ("Or", "%T_12", -2),
            ("Xor", "%T_12", -10),
            ("CompareExchange", "%u32_0 %T_12 %T_m6", 12),
            ("CompareExchange", "%u32_0 %T_m6 %T_12", -6),
        ] {
            let instruction =
                format!("OpAtomic{op} %{ty} %cell {RELAXED} {}", operands.replace('T', ty));
            check(ty, "m6", &instruction, [-6, new].map(|value| value as u64 & mask));
        }
    }
}

#[test]
fn float_atomics_give_the_old_value_and_leave_the_new() {
    for (op, new) in [("Exchange", -8.0), ("FAddEXT", -14.0), ("FMinEXT", -8.0), ("FMaxEXT", -6.0)]
    {
        let instruction = |ty| format!("OpAtomic{op} %{ty} %cell {RELAXED} %{ty}_m8");
        check(
            "f32",
            "m6",
            &instruction("f32"),
            [-6.0, new].map(|value| (value as f32).to_bits().into()),
        );
        check("f64", "m6", &instruction("f64"), [-6.0, new].map(f64::to_bits));
    }
}

fn cells(ty: &str, stride: u32) -> String {
    array_block("Data", ty, stride) + &variable("data", "StorageBuffer", "Data", 0)
}

#[test]
fn a_counter_hands_out_each_ticket_once_across_workgroups() {
    let start = u64::from(u32::MAX) - 100;
    Test::new(
        cells("u64", 8),
        format!(
            "%cell = OpAccessChain %StorageBuffer_u64 %data %u32_0 %u32_0
             %ticket = OpAtomicIAdd %u64 %cell {RELAXED} %u64_1
             put u64 %ticket"
        ),
    )
    .groups(200, 37)
    .bind(0, wide([start]))
    .run()
    .leaves(0, wide([start + 7400]))
    .each(|outcome| {
        let mut tickets = outcome.reports.concat();
        assert!(tickets.chunks(37).all(|group| group.is_sorted()), "in order of invocation");
        tickets.sort();
        assert!(tickets.into_iter().eq(start..start + 7400));
    });
}

#[test]
fn a_compare_exchange_loop_loses_no_update() {
    let attempt = format!(
        "%seen = OpAtomicLoad %u32 %cell {RELAXED}
         %wanted = OpIAdd %u32 %seen %id
         %found = OpAtomicCompareExchange %u32 %cell {RELAXED} %u32_0 %wanted %seen
         %won = OpIEqual %bool %found %seen
         OpBranchConditional %won %i_end %lost
         %lost = OpLabel"
    );
    let cell = "%cell = OpAccessChain %StorageBuffer_u32 %data %u32_0 %u32_0\n";
    Test::new(cells("u32", 4), cell.to_owned() + &repeat("i", "%u32_0xFFFFFFFF", "", &attempt))
        .groups(20, 50)
        .bind(0, [0])
        .run()
        .leaves(0, [999 * 1000 / 2]);
}

#[test]
fn a_histogram_in_workgroup_memory_counts_every_invocation() {
    Test::new(
        "%Bins = OpTypeArray %u32 %u32_3\n".to_owned() + &variable("bins", "Workgroup", "Bins", 0),
        format!(
            "%bin = OpUMod %u32 %lane %u32_4
             %cell = OpAccessChain %Workgroup_u32 %bins %bin
             %old = OpAtomicIIncrement %u32 %cell %u32_2 %u32_0
             put u32 %old
             {BARRIER}
             show Workgroup u32 %cell"
        ),
    )
    .groups(3, 100)
    .run()
    // The fourth bin is out of bounds.
    .reports(|id| if id % 4 == 3 { [0, 0] } else { [id % 100 / 4, 25] });
}

#[test]
fn a_misaligned_atomic_counts_as_outside() {
    Test::new(
        "",
        format!(
            "%cell = OpConvertUToPtr %PhysicalStorageBuffer_u32 %u64_{}
             %old = OpAtomicIAdd %u32 %cell {RELAXED} %u32_1
             put u32 %old",
            address(0) + 2
        ),
    )
    .buffer([u32::MAX; 2])
    .run()
    .reports(|_| [0])
    .leaves(0, [u32::MAX; 2]);
}

#[test]
fn a_workgroup_can_wait_for_the_one_before_it() {
    // Acquire and release, of buffer memory.
    let wait = "%turn = OpAtomicLoad %u32 %flag %u32_1 %u32_0x42
                %mine = OpIEqual %bool %turn %id
                OpBranchConditional %mine %i_end %not_yet
                %not_yet = OpLabel";
    Test::new(
        cells("u32", 4) + "OpDecorate %data Coherent",
        "%flag = OpAccessChain %StorageBuffer_u32 %data %u32_0 %u32_0\n".to_owned()
            + &repeat("i", "%u32_0xFFFFFFFF", "", wait)
            + "%sum = get StorageBuffer u32 %data %u32_0 %u32_1
               put u32 %sum
               %more = OpIAdd %u32 %sum %id
               set StorageBuffer u32 %more %data %u32_0 %u32_1
               OpMemoryBarrier %u32_1 %u32_0x44
               %passed = OpAtomicIIncrement %u32 %flag %u32_1 %u32_0",
    )
    .groups(16, 1)
    .bind(0, [0, 0])
    .run()
    .reports(|id| [(0..id).sum()]);
}

#[test]
fn increments_and_decrements_give_the_old_value() {
    Test::new(
        array_block("Counts", "u32", 4) + &variable("counts", "StorageBuffer", "Counts", 0),
        "%count = OpInBoundsAccessChain %StorageBuffer_u32 %counts %u32_0 %lane
         %a = OpAtomicIIncrement %u32 %count %u32_1 %u32_0
         %b = OpAtomicIIncrement %u32 %count %u32_1 %u32_0
         %c = OpAtomicIDecrement %u32 %count %u32_1 %u32_0
         put u32 %a\nput u32 %b\nput u32 %c",
    )
    .bind(0, [u32::MAX])
    .run()
    .reports(|_| [u32::MAX.into(), 0, 1])
    .leaves(0, [0]);
}

#[test]
fn an_atomic_on_halves_adds_to_each() {
    Test::new(
        variable("sum", "Workgroup", "f16x2", 0),
        "%start = OpCompositeConstruct %f16x2 %f16_1 %f16_2
         %step = OpCompositeConstruct %f16x2 %f16_2 %f16_m1
         OpStore %sum %start
         %old = OpAtomicFAddEXT %f16x2 %sum %u32_2 %u32_0 %step
         %new = OpLoad %f16x2 %sum
         %old_bits = OpBitcast %u32 %old
         %new_bits = OpBitcast %u32 %new
         put u32 %old_bits\nput u32 %new_bits",
    )
    .run()
    .reports(|_| [0x4000_3C00, 0x3C00_4200]);
}
