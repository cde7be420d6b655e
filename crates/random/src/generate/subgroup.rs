//! Subgroup operations.

use super::Generator;
use super::dice::when;
use super::expression::Producer;
use super::types::{BOOL, Kind, Level, Ty, U32, Value, uint};
use super::writer::Operand;

pub const SUBGROUP_SCOPE: u32 = 3;
const BALLOT: Ty = U32.times(4);
const SCANS: [&str; 3] = ["Reduce", "InclusiveScan", "ExclusiveScan"];

impl Generator<'_> {
    pub fn observe_subgroup(&mut self) {
        let value = self.subgroup(self.any_type(), Level::Varying, 1);
        self.observe(value);
    }

    pub fn subgroup(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let producer = self.dice.weighted::<Producer<Self>>(&[
            (6, Self::reduction),
            (6, Self::shuffle),
            (1, Self::first),
            (if ty == BOOL { 10 } else { 2 }, Self::vote),
            (when(ty.kind == Kind::Int, 4), Self::ballot),
        ]);
        producer(self, ty, level, depth)
    }

    fn group_op(&mut self, opcode: &'static str, ty: Ty, operands: Vec<Operand>) -> Value {
        self.op(opcode, ty, [operands![uint(SUBGROUP_SCOPE)], operands].concat())
    }

    /// A power of two that is at most the subgroup size.
    fn any_cluster(&self) -> u32 {
        1 << self.dice.roll(0..=self.plan.subgroup_size.ilog2())
    }

    fn reduction(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const INTEGER: [&str; 10] = [
            "GroupNonUniformIAdd",
            "GroupNonUniformIAdd",
            "GroupNonUniformIMul",
            "GroupNonUniformSMin",
            "GroupNonUniformUMin",
            "GroupNonUniformSMax",
            "GroupNonUniformUMax",
            "GroupNonUniformBitwiseAnd",
            "GroupNonUniformBitwiseOr",
            "GroupNonUniformBitwiseXor",
        ];
        const LOGICAL: [&str; 3] =
            ["GroupNonUniformLogicalAnd", "GroupNonUniformLogicalOr", "GroupNonUniformLogicalXor"];
        const FLOAT: [&str; 4] = [
            "GroupNonUniformFAdd",
            "GroupNonUniformFMin",
            "GroupNonUniformFMax",
            "GroupNonUniformFMul",
        ];
        // Sums of tame floats are exact, but products are not, and `min` starts from infinity.
        let (opcodes, scans) = match ty.kind {
            Kind::Bool => (&LOGICAL[..], &SCANS[..]),
            Kind::Int => (&INTEGER[..], &SCANS[..]),
            Kind::Float if self.plan.wide => (&FLOAT[..], &SCANS[..]),
            Kind::Float => (&FLOAT[..3], &SCANS[..2]),
        };
        let value = self.value(ty, self.dice.pick(&[level, level, level, Level::Uniform]), depth);
        let value = self.settle(value);
        let operands = match self.dice.percent(25) {
            true => operands!["ClusteredReduce", value, uint(self.any_cluster())],
            false => operands![self.dice.pick(scans), value],
        };
        self.group_op(self.dice.pick(opcodes), ty, operands)
    }

    fn first(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let value = self.value(ty, level, depth);
        self.group_op("GroupNonUniformBroadcastFirst", ty, operands![value])
    }

    fn shuffle(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let value = self.value(ty, level, depth);
        let (opcode, arguments, source) = self.any_shuffle();
        let result = self.group_op(opcode, ty, [operands![value], arguments].concat());
        if self.plan.wide {
            return result;
        }
        // Vulkan leaves the value from an inactive lane undefined.
        let size = self.plan.subgroup_size;
        let active = self.group_op("GroupNonUniformBallot", BALLOT, operands![BOOL.constant(1)]);
        let (exists, source) = (
            self.compare("ULessThan", source, uint(size)),
            self.by("BitwiseAnd", source, size - 1),
        );
        let is_active =
            self.group_op("GroupNonUniformBallotBitExtract", BOOL, operands![active, source]);
        let is_defined = self.binary("LogicalAnd", exists, is_active);
        self.select(is_defined, result, value)
    }

    /// An operation that reads another lane, its arguments after the value, and that lane.
    fn any_shuffle(&mut self) -> (&'static str, Vec<Operand>, Value) {
        let (size, lane) = (self.plan.subgroup_size, self.lane_id().value);
        let same = match self.dice.percent(60) {
            true => uint(self.dice.roll(0..size)),
            false => self.index_below(size, Level::Uniform).value,
        };
        let (opcode, argument, source) = match self.dice.roll(0..9) {
            0 | 1 => {
                let source = self.index_below(size, Level::Varying).value;
                ("GroupNonUniformShuffle", source, source)
            }
            2 => ("GroupNonUniformBroadcast", same, same),
            3 => ("GroupNonUniformShuffleXor", same, self.binary("BitwiseXor", lane, same)),
            4 => ("GroupNonUniformShuffleUp", same, self.binary("ISub", lane, same)),
            5 => ("GroupNonUniformShuffleDown", same, self.binary("IAdd", lane, same)),
            6 => {
                let direction = self.dice.roll(0..3);
                (
                    "GroupNonUniformQuadSwap",
                    uint(direction),
                    self.by("BitwiseXor", lane, direction + 1),
                )
            }
            7 => {
                let place = uint(self.dice.roll(0..4));
                ("GroupNonUniformQuadBroadcast", place, self.in_cluster(lane, 4, place))
            }
            _ => {
                let cluster = self.dice.percent(50).then(|| self.any_cluster());
                let ahead = self.binary("IAdd", lane, same);
                let source = self.in_cluster(lane, cluster.unwrap_or(size), ahead);
                let arguments = [same].into_iter().chain(cluster.map(uint)).map(Operand::from);
                return ("GroupNonUniformRotateKHR", arguments.collect(), source);
            }
        };
        (opcode, operands![argument], source)
    }

    /// The lane at `place`, modulo the size, in the cluster of `lane`.
    fn in_cluster(&mut self, lane: Value, size: u32, place: Value) -> Value {
        let (start, place) =
            (self.by("BitwiseAnd", lane, !(size - 1)), self.by("UMod", place, size));
        self.binary("IAdd", start, place)
    }

    fn vote(&mut self, ty: Ty, level: Level, _: u32) -> Value {
        let vote = match self.dice.roll(0..5) {
            0 => self.group_op("GroupNonUniformElect", BOOL, vec![]),
            1 => {
                let value = self.index_below(2, level).value;
                let value = self.convert(value, self.any_type());
                self.group_op("GroupNonUniformAllEqual", BOOL, operands![value])
            }
            2 => {
                let mask = BALLOT.constant(self.dice.bits());
                self.group_op("GroupNonUniformInverseBallot", BOOL, operands![mask])
            }
            _ => {
                let opcode = self.dice.pick(&["GroupNonUniformAll", "GroupNonUniformAny"]);
                let condition = self.index_test(level);
                self.group_op(opcode, BOOL, operands![condition])
            }
        };
        self.convert(vote, ty)
    }

    fn ballot(&mut self, ty: Ty, level: Level, _: u32) -> Value {
        const MASKS: [&str; 5] = [
            "SubgroupEqMask",
            "SubgroupGeMask",
            "SubgroupGtMask",
            "SubgroupLeMask",
            "SubgroupLtMask",
        ];
        let condition = self.condition(level);
        let mut mask = self.group_op("GroupNonUniformBallot", BALLOT, operands![condition]);
        if self.dice.percent(30) {
            let lanes = self.built_in(self.dice.pick(&MASKS), BALLOT);
            mask = self.binary("BitwiseAnd", mask, lanes);
        }
        let number = match self.dice.roll(0..6) {
            0 | 1 => mask,
            2 => {
                let opcode = ["GroupNonUniformBallotFindLSB", "GroupNonUniformBallotFindMSB"];
                let own = self.built_in(MASKS[0], BALLOT);
                let never_empty = self.binary("BitwiseOr", mask, own);
                self.group_op(self.dice.pick(&opcode), U32, operands![never_empty])
            }
            3 => self.built_in(self.dice.pick(&["SubgroupSize", "NumSubgroups"]), U32),
            _ => self.group_op(
                "GroupNonUniformBallotBitCount",
                U32,
                operands![self.dice.pick(&SCANS), mask],
            ),
        };
        self.convert(number, ty)
    }
}
