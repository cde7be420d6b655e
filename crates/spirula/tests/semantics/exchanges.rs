//! Votes, ballots and reads of other lanes, at every subgroup size and under divergence.

use crate::assembly::{array_block, variable, when};
use crate::harness::Test;

/// Leaves the last subgroup short at every size.
const LANES: u32 = 135;
/// Each is a workgroup.
const SCENARIOS: u32 = 6;

/// One invocation's view of its subgroup.
struct Lane<'a> {
    id: u32,
    size: u32,
    /// Those of the subgroup, up to the end of the workgroup.
    cells: &'a [[u32; 4]],
}

impl Lane<'_> {
    /// The `%x` of a lane, if it is active.
    fn x(&self, lane: u32) -> Option<u32> {
        self.cells.get(lane as usize).filter(|cell| cell[3] != 0).map(|cell| cell[0])
    }

    fn y(&self) -> u32 {
        self.cells[self.id as usize][1]
    }

    fn active(&self) -> impl Iterator<Item = u32> {
        (0..self.size).filter(|&lane| self.x(lane).is_some())
    }

    /// `%p` of each active lane that is in the same cluster.
    fn votes(&self, cluster: u32) -> impl Iterator<Item = bool> {
        let near = self.active().filter(move |lane| lane / cluster == self.id / cluster);
        near.map(|lane| self.x(lane).is_some_and(is_odd))
    }

    fn ballot_word(&self, word: u32) -> Option<u32> {
        Some((ballot(self.size, |lane| self.x(lane).is_some_and(is_odd)) >> (32 * word)) as u32)
    }

    /// The lanes that `%cell` holds as a ballot.
    fn members(&self) -> impl Iterator<Item = u32> {
        let cell = self.cells[self.id as usize];
        (0..self.size).filter(move |lane| is_odd(cell[*lane as usize / 32] >> (lane % 32)))
    }
}

fn is_odd(x: u32) -> bool {
    x % 2 == 1
}

/// Gives `None` where the specification leaves the result undefined.
type Model = fn(&Lane) -> Option<u32>;

fn noise(index: u32, seed: u32) -> u32 {
    let mixed = (index + 1000 * seed + 1).wrapping_mul(0x9E37_79B9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B).rotate_right(13)
}

/// From all lanes active to very few, and from all different values to all the same.
fn cell(scenario: u32, size: u32, index: u32) -> [u32; 4] {
    let active = noise(index, scenario) % 16 < [16, 9, 2, 12, 16, 14][scenario as usize];
    let x = match scenario {
        3 => (index / size) << 4 | (index / size) & 1,
        4 => u32::from(index % 37 != 3),
        5 => 0,
        _ => noise(index, 7),
    };
    let y = if scenario == 5 { index % 3 } else { noise(index, 8) % size };
    [x, y, noise(index, 9) << 20, if active { 1 << (index % 32) } else { 0 }]
}

/// The ballot of the lanes below `size` that satisfy `holds`.
pub fn ballot(size: u32, holds: impl Fn(u32) -> bool) -> u128 {
    (0..size).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum()
}

/// Checks instructions in the lanes whose `%cell` does not end in zero. Its first words are `%x`
/// and `%y`, `%p` is whether `%x` is odd, and `%votes` and `%old_votes` are the ballot of `%p`.
fn check_each(cases: &[(&[&str], Model)]) {
    let cases: Vec<_> = cases
        .iter()
        .flat_map(|&(instructions, model)| instructions.iter().map(move |&each| (each, model)))
        .collect();
    let mut body = "%x = OpCompositeExtract %u32 %cell 0
                    %y = OpCompositeExtract %u32 %cell 1
                    %odd = OpBitwiseAnd %u32 %x %u32_1
                    %p = OpIEqual %bool %odd %u32_1
                    %votes = OpGroupNonUniformBallot %u32x4 %u32_3 %p
                    %old_votes = OpSubgroupBallotKHR %u32x4 %p\n"
        .to_owned();
    for (index, (instruction, _)) in cases.iter().enumerate() {
        let ty = &instruction.split(' ').nth(1).unwrap()[1..];
        body += &format!("%v{index} = {instruction}\ncolumn {ty} %v{index}\n");
    }
    let test = Test::new(
        array_block("Cells", "u32x4", 16) + &variable("cells", "StorageBuffer", "Cells", 0),
        "%cell = get StorageBuffer u32x4 %cells %u32_0 %id
         %flag = OpCompositeExtract %u32 %cell 3
         %active = OpINotEqual %bool %flag %u32_0\n"
            .to_owned()
            + &when("some", "%active", &body),
    );
    for size in [4, 8, 16, 32, 64, 128] {
        let cells: Vec<_> =
            (0..SCENARIOS * LANES).map(|id| cell(id / LANES, size, id % LANES)).collect();
        let subgroups = cells.chunks(LANES as usize).flat_map(|group| group.chunks(size as usize));
        let lanes =
            subgroups.flat_map(|cells| (0..cells.len() as u32).map(|id| Lane { id, size, cells }));
        let row = |lane: Lane| {
            let value = |model: Model| lane.x(lane.id).and_then(|_| model(&lane)).map(u64::from);
            cases.iter().map(|&(_, model)| value(model)).collect()
        };
        let rows: Vec<Vec<_>> = lanes.map(row).collect();
        for (index, (instruction, _)) in cases.iter().enumerate() {
            let defined = rows.iter().filter_map(|row| row[index]).count();
            assert!(defined > 100, "{instruction} is seldom defined at size {size}");
        }
        println!("at size {size}");
        let test = test.clone().groups(SCENARIOS, LANES).subgroup_size(size);
        test.bind(0, cells.concat()).run().columns(|id| rows[id as usize].clone());
    }
}

#[test]
fn votes_count_active_lanes_only() {
    check_each(&[
        (&["OpGroupNonUniformElect %bool %u32_3"], |l| Some((l.active().next()? == l.id).into())),
        (&["OpGroupNonUniformAll %bool %u32_3 %p", "OpSubgroupAllKHR %bool %p"], |l| {
            Some(l.votes(l.size).all(|p| p).into())
        }),
        (&["OpGroupNonUniformAny %bool %u32_3 %p", "OpSubgroupAnyKHR %bool %p"], |l| {
            Some(l.votes(l.size).any(|p| p).into())
        }),
        (&["OpGroupNonUniformQuadAllKHR %bool %p"], |l| Some(l.votes(4).all(|p| p).into())),
        (&["OpGroupNonUniformQuadAnyKHR %bool %p"], |l| Some(l.votes(4).any(|p| p).into())),
        (&["OpGroupNonUniformAllEqual %bool %u32_3 %x"], |l| {
            Some(l.active().all(|lane| l.x(lane) == l.x(l.id)).into())
        }),
        (&["OpSubgroupAllEqualKHR %bool %p"], |l| {
            Some((l.votes(l.size).min() == l.votes(l.size).max()).into())
        }),
        (&["OpCompositeExtract %u32 %votes 0", "OpCompositeExtract %u32 %old_votes 0"], |l| {
            l.ballot_word(0)
        }),
        (&["OpCompositeExtract %u32 %votes 1", "OpCompositeExtract %u32 %old_votes 1"], |l| {
            l.ballot_word(1)
        }),
        (&["OpCompositeExtract %u32 %votes 2", "OpCompositeExtract %u32 %old_votes 2"], |l| {
            l.ballot_word(2)
        }),
        (&["OpCompositeExtract %u32 %votes 3", "OpCompositeExtract %u32 %old_votes 3"], |l| {
            l.ballot_word(3)
        }),
    ]);
}

#[test]
fn floats_are_all_equal_by_value() {
    let subgroups = [[0.0, -0.0, 0.0, 0.0], [f32::NAN; 4], [1.0, 1.0, 1.0, 2.0]];
    Test::new(
        array_block("Floats", "f32", 4) + &variable("floats", "StorageBuffer", "Floats", 0),
        "%x = get StorageBuffer f32 %floats %u32_0 %lane
         %pair = OpCompositeConstruct %f32x2 %f32_5 %x
         %same = OpGroupNonUniformAllEqual %bool %u32_3 %pair
         put bool %same",
    )
    .lanes(12)
    .subgroup_size(4)
    .bind(0, subgroups.as_flattened().iter().map(|x| x.to_bits()))
    .run()
    .reports(|lane| [u64::from(lane < 4)]);
}

#[test]
fn ballots_are_read_up_to_the_subgroup_size() {
    check_each(&[
        (&["OpGroupNonUniformInverseBallot %bool %u32_3 %cell"], |l| {
            Some(l.members().any(|lane| lane == l.id).into())
        }),
        (&["OpGroupNonUniformBallotBitExtract %bool %u32_3 %cell %y"], |l| {
            Some(l.members().any(|lane| lane == l.y()).into())
        }),
        (&["OpGroupNonUniformBallotBitCount %u32 %u32_3 Reduce %cell"], |l| {
            Some(l.members().count() as u32)
        }),
        (&["OpGroupNonUniformBallotBitCount %u32 %u32_3 InclusiveScan %cell"], |l| {
            Some(l.members().filter(|&lane| lane <= l.id).count() as u32)
        }),
        (&["OpGroupNonUniformBallotBitCount %u32 %u32_3 ExclusiveScan %cell"], |l| {
            Some(l.members().filter(|&lane| lane < l.id).count() as u32)
        }),
        (&["OpGroupNonUniformBallotFindLSB %u32 %u32_3 %cell"], |l| l.members().min()),
        (&["OpGroupNonUniformBallotFindMSB %u32 %u32_3 %cell"], |l| l.members().max()),
    ]);
}

#[test]
fn each_exchange_reads_the_lane_that_it_names() {
    check_each(&[
        (
            &[
                "OpGroupNonUniformBroadcast %u32 %u32_3 %x %u32_2",
                "OpSubgroupReadInvocationKHR %u32 %x %u32_2",
            ],
            |l| l.x(2),
        ),
        (
            &[
                "OpGroupNonUniformBroadcastFirst %u32 %u32_3 %x",
                "OpSubgroupFirstInvocationKHR %u32 %x",
            ],
            |l| l.x(l.active().next()?),
        ),
        (&["OpGroupNonUniformShuffleXor %u32 %u32_3 %x %y"], |l| l.x(l.id ^ l.y())),
        (&["OpGroupNonUniformShuffleUp %u32 %u32_3 %x %y"], |l| l.x(l.id.checked_sub(l.y())?)),
        (&["OpGroupNonUniformShuffleDown %u32 %u32_3 %x %y"], |l| l.x(l.id + l.y())),
        (&["OpGroupNonUniformRotateKHR %u32 %u32_3 %x %u32_7"], |l| l.x((l.id + 7) % l.size)),
        (&["OpGroupNonUniformRotateKHR %u32 %u32_3 %x %u32_5 %u32_4"], |l| {
            l.x(l.id / 4 * 4 + (l.id + 5) % 4)
        }),
        (&["OpGroupNonUniformQuadBroadcast %u32 %u32_3 %x %u32_2"], |l| l.x(l.id / 4 * 4 + 2)),
        (&["OpGroupNonUniformQuadSwap %u32 %u32_3 %x %u32_0"], |l| {
            l.x(l.id / 4 * 4 + [1, 0, 3, 2][l.id as usize % 4])
        }),
        (&["OpGroupNonUniformQuadSwap %u32 %u32_3 %x %u32_1"], |l| {
            l.x(l.id / 4 * 4 + [2, 3, 0, 1][l.id as usize % 4])
        }),
        (&["OpGroupNonUniformQuadSwap %u32 %u32_3 %x %u32_2"], |l| {
            l.x(l.id / 4 * 4 + [3, 2, 1, 0][l.id as usize % 4])
        }),
    ]);
}
