//! Subgroup operations at every size, with partial subgroups and under divergence.

use crate::kernel::{Kernel, SUBGROUP_SIZES, ballot, widen, words_of};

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

/// Checks `%v = instruction`, which may use `%p` for whether `%x` is odd.
fn check(instruction: &str, model: impl Fn(&Lane) -> Option<u128>) {
    let ty = instruction.split(' ').nth(1).unwrap();
    let body = &format!(
        "%odd = OpBitwiseAnd %uint %x %c1  %p = OpIEqual %bool %odd %c1  %v = {instruction}  {}",
        widen(ty)
    );
    for size in SUBGROUP_SIZES {
        let kernel = Kernel { subgroup_size: size, body, ..Kernel::default() };
        let mut defined = 0;
        for scenario in 0..6 {
            let cell = |index| cell(scenario, size, index);
            let before: Vec<_> = (0..kernel.invocations()).map(cell).collect();
            for (index, actual) in (0..).zip(kernel.run([1; 3], cell)) {
                let cells = before.chunks(size as usize).nth((index / size) as usize).unwrap();
                let lane = Lane { id: index % size, size, cells };
                if let Some(expected) = lane.x(lane.id).and_then(|_| model(&lane)) {
                    assert_eq!(
                        actual,
                        words_of(expected),
                        "{instruction}, size {size}, scenario {scenario}, at {index}"
                    );
                    defined += 1;
                }
            }
        }
        assert!(defined > 100, "{instruction} is seldom defined at size {size}");
    }
}

fn check_each(cases: &[(&[&str], Model)]) {
    for (instructions, model) in cases {
        instructions
            .iter()
            .for_each(|instruction| check(instruction, |lane| model(lane).map(u128::from)));
    }
}

#[test]
fn votes_count_active_lanes_only() {
    check_each(&[
        (&["OpGroupNonUniformElect %bool %c3"], |l| Some((l.active().next()? == l.id).into())),
        (&["OpGroupNonUniformAll %bool %c3 %p", "OpSubgroupAllKHR %bool %p"], |l| {
            Some(l.votes(l.size).all(|p| p).into())
        }),
        (&["OpGroupNonUniformAny %bool %c3 %p", "OpSubgroupAnyKHR %bool %p"], |l| {
            Some(l.votes(l.size).any(|p| p).into())
        }),
        (&["OpGroupNonUniformQuadAllKHR %bool %p"], |l| Some(l.votes(4).all(|p| p).into())),
        (&["OpGroupNonUniformQuadAnyKHR %bool %p"], |l| Some(l.votes(4).any(|p| p).into())),
        (&["OpGroupNonUniformAllEqual %bool %c3 %x"], |l| {
            Some(l.active().all(|lane| l.x(lane) == l.x(l.id)).into())
        }),
        (&["OpSubgroupAllEqualKHR %bool %p"], |l| {
            Some((l.votes(l.size).min() == l.votes(l.size).max()).into())
        }),
    ]);
    for instruction in ["OpGroupNonUniformBallot %uvec4 %c3 %p", "OpSubgroupBallotKHR %uvec4 %p"] {
        check(instruction, |l| Some(ballot(l.size, |lane| l.x(lane).is_some_and(is_odd))));
    }
}

#[test]
fn floats_are_all_equal_by_value() {
    let body = &format!(
        "%f = OpBitcast %vec4 %cell  %v = OpGroupNonUniformAllEqual %bool %c3 %f  {}",
        widen("%bool")
    );
    let declarations = "%vec4 = OpTypeVector %float 4";
    let kernel =
        Kernel { workgroup_size: [12, 1, 1], subgroup_size: 4, declarations, body, header: "" };
    let subgroups = [[0.0, -0.0, 0.0, 0.0], [f32::NAN; 4], [1.0, 1.0, 1.0, 2.0]];
    let cells =
        kernel.run([1; 3], |index| [5, subgroups.as_flattened()[index as usize].to_bits(), 6, 7]);
    assert_eq!([0, 4, 8].map(|index| cells[index][0]), [1, 0, 0]);
}

#[test]
fn ballots_are_read_up_to_the_subgroup_size() {
    check_each(&[
        (&["OpGroupNonUniformInverseBallot %bool %c3 %cell"], |l| {
            Some(l.members().any(|lane| lane == l.id).into())
        }),
        (&["OpGroupNonUniformBallotBitExtract %bool %c3 %cell %y"], |l| {
            Some(l.members().any(|lane| lane == l.y()).into())
        }),
        (&["OpGroupNonUniformBallotBitCount %uint %c3 Reduce %cell"], |l| {
            Some(l.members().count() as u32)
        }),
        (&["OpGroupNonUniformBallotBitCount %uint %c3 InclusiveScan %cell"], |l| {
            Some(l.members().filter(|&lane| lane <= l.id).count() as u32)
        }),
        (&["OpGroupNonUniformBallotBitCount %uint %c3 ExclusiveScan %cell"], |l| {
            Some(l.members().filter(|&lane| lane < l.id).count() as u32)
        }),
        (&["OpGroupNonUniformBallotFindLSB %uint %c3 %cell"], |l| l.members().min()),
        (&["OpGroupNonUniformBallotFindMSB %uint %c3 %cell"], |l| l.members().max()),
    ]);
}

#[test]
fn each_exchange_reads_the_lane_that_it_names() {
    check_each(&[
        (
            &[
                "OpGroupNonUniformBroadcast %uint %c3 %x %c2",
                "OpSubgroupReadInvocationKHR %uint %x %c2",
            ],
            |l| l.x(2),
        ),
        (
            &[
                "OpGroupNonUniformBroadcastFirst %uint %c3 %x",
                "OpSubgroupFirstInvocationKHR %uint %x",
            ],
            |l| l.x(l.active().next()?),
        ),
        (&["OpGroupNonUniformShuffleXor %uint %c3 %x %y"], |l| l.x(l.id ^ l.y())),
        (&["OpGroupNonUniformShuffleUp %uint %c3 %x %y"], |l| l.x(l.id.checked_sub(l.y())?)),
        (&["OpGroupNonUniformShuffleDown %uint %c3 %x %y"], |l| l.x(l.id + l.y())),
        (&["OpGroupNonUniformRotateKHR %uint %c3 %x %c7"], |l| l.x((l.id + 7) % l.size)),
        (&["OpGroupNonUniformRotateKHR %uint %c3 %x %c5 %c4"], |l| {
            l.x(l.id / 4 * 4 + (l.id + 5) % 4)
        }),
        (&["OpGroupNonUniformQuadBroadcast %uint %c3 %x %c2"], |l| l.x(l.id / 4 * 4 + 2)),
        (&["OpGroupNonUniformQuadSwap %uint %c3 %x %c0"], |l| {
            l.x(l.id / 4 * 4 + [1, 0, 3, 2][l.id as usize % 4])
        }),
        (&["OpGroupNonUniformQuadSwap %uint %c3 %x %c1"], |l| {
            l.x(l.id / 4 * 4 + [2, 3, 0, 1][l.id as usize % 4])
        }),
        (&["OpGroupNonUniformQuadSwap %uint %c3 %x %c2"], |l| {
            l.x(l.id / 4 * 4 + [3, 2, 1, 0][l.id as usize % 4])
        }),
    ]);
}
