//! Operations between the invocations of a subgroup, some of which are inactive.

use crate::assembly::{repeat, variable, when};
use crate::harness::Test;

/// Leaves the last subgroup short at every size.
const LANES: u64 = 150;

fn takes_part(lane: u64) -> bool {
    lane < LANES && !lane.is_multiple_of(3)
}

/// The lanes that take part, in the aligned group of `size` that holds `lane`.
fn peers(lane: u64, size: u64) -> impl Iterator<Item = u64> {
    (lane / size * size..).take(size as usize).filter(|&peer| takes_part(peer))
}

/// Runs `body` in the lanes that take part. `expected` is given the lane and the subgroup size.
fn check(body: &str, expected: impl Fn(u64, u64) -> Vec<u64>) {
    let condition =
        "%third = OpUMod %u32 %lane %u32_3\n%takes_part = OpINotEqual %bool %third %u32_0\n";
    let test = Test::new("", condition.to_owned() + &when("some", "%takes_part", body));
    for size in [4, 32, 128] {
        let outcomes = test.clone().lanes(LANES as u32).subgroup_size(size).run();
        outcomes.reports(
            |lane| if takes_part(lane) { expected(lane, size.into()) } else { Vec::new() },
        );
    }
}

#[test]
fn sums_and_scans_skip_inactive_lanes() {
    let body = "%all = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %lane
                %count = OpGroupNonUniformIAdd %u32 %u32_3 InclusiveScan %u32_1
                %least = OpGroupNonUniformUMin %u32 %u32_3 ExclusiveScan %lane
                %most = OpGroupNonUniformUMax %u32 %u32_3 ClusteredReduce %lane %u32_4
                put u32 %all\nput u32 %count\nput u32 %least\nput u32 %most";
    check(body, |lane, size| {
        let earlier = || peers(lane, size).filter(move |&peer| peer < lane);
        vec![
            peers(lane, size).sum(),
            earlier().count() as u64 + 1,
            earlier().min().unwrap_or(u32::MAX.into()),
            peers(lane, 4).max().unwrap(),
        ]
    });
}

#[test]
fn a_ballot_has_a_bit_for_each_active_vote() {
    let mut body = "%vote = OpUGreaterThan %bool %lane %u32_4
                    %ballot = OpGroupNonUniformBallot %u32x4 %u32_3 %vote\n"
        .to_owned();
    for word in 0..4 {
        body +=
            &format!("%word{word} = OpCompositeExtract %u32 %ballot {word}\nput u32 %word{word}\n");
    }
    check(&body, |lane, size| {
        let bits: u128 =
            peers(lane, size).filter(|&peer| peer > 4).map(|peer| 1 << (peer % size)).sum();
        (0..4).map(|word| u64::from((bits >> (32 * word)) as u32)).collect()
    });
}

#[test]
fn a_shuffle_wraps_and_reads_zero_from_an_inactive_lane() {
    let body = "%source = OpIAdd %u32 %lane %u32_2
                %varying = OpGroupNonUniformShuffle %u32 %u32_3 %lane %source
                %constant = OpGroupNonUniformShuffle %u32 %u32_3 %u32_7 %source
                put u32 %varying\nput u32 %constant";
    check(body, |lane, size| {
        let source = lane / size * size + (lane + 2) % size;
        if takes_part(source) { vec![source, 7] } else { vec![0, 0] }
    });
}

#[test]
fn floats_are_summed_in_one_order() {
    // The lanes hold 2^24, 1, -2^24 and 1, and 2^24 + 1 rounds to 2^24.
    Test::new(
        "%terms = OpConstantComposite %f32x4 %f32_16777216 %f32_1 %f32_m16777216 %f32_1",
        "%term = OpVectorExtractDynamic %f32 %terms %lane
         %sum = OpGroupNonUniformFAdd %f32 %u32_3 Reduce %term
         %scan = OpGroupNonUniformFAdd %f32 %u32_3 InclusiveScan %term
         put f32 %sum\nput f32 %scan",
    )
    .lanes(4)
    .subgroup_size(4)
    .run()
    .reports(|lane| {
        [2.0, [16777216.0, 16777216.0, 1.0, 1.0][lane as usize]]
            .map(|sum: f32| sum.to_bits().into())
    });
}

#[test]
fn lanes_meet_again_at_each_iteration_and_after_the_loop() {
    let count = |name| {
        format!("%{name} = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %u32_1\nput u32 %{name}")
    };
    Test::new("", repeat("i", "%lane", "", &count("inside")) + &count("after"))
        .lanes(8)
        .run()
        .reports(|lane| (0..lane).map(|round| 7 - round).chain([8]));
}

#[test]
fn a_subgroup_barrier_works_in_a_branch_that_other_subgroups_skip() {
    let swap = "set Workgroup u32 %lane %cells %lane
                OpControlBarrier %u32_3 %u32_3 %u32_0x108
                %partner = OpBitwiseXor %u32 %lane %u32_31
                show Workgroup u32 %cells %partner";
    Test::new(
        "%Cells = OpTypeArray %u32 %u32_128\n".to_owned()
            + &variable("cells", "Workgroup", "Cells", 0),
        "%bit = OpBitwiseAnd %u32 %lane %u32_32\n%odd = OpINotEqual %bool %bit %u32_0\n".to_owned()
            + &when("some", "%odd", swap),
    )
    .lanes(128)
    .subgroup_size(32)
    .run()
    .reports(|lane| (lane & 32 != 0).then_some(lane ^ 31));
}
