//! Exchanges between the invocations of a subgroup.

use spirula_base::Result;
use spirula_ir::Op::{self, *};
use spirula_ir::op::Spirv;
use spirula_ir::{OpaqueOperand, Operation};
use spirula_spirv::{Capability, GroupOperation as Group, Opcode, Scope};

use super::*;
use crate::check::ids;
use crate::types::UINT64;

#[derive(Clone, Copy)]
pub enum Exchange {
    /// Takes the scope and then the arguments.
    Scoped(Op),
    /// The same, with one more constant.
    Swap(u32),
    Combine(ByKind, Group),
    Partition,
}

const fn scoped(
    name: &'static str,
    signatures: &'static str,
    op: Op,
    extensions: Extensions,
) -> Row {
    exchange(name, signatures, Exchange::Scoped(op), extensions)
}

const fn exchange(
    name: &'static str,
    signatures: &'static str,
    how: Exchange,
    extensions: Extensions,
) -> Row {
    let scalars = if matches!(signatures.as_bytes(), [b'T', ..]) { ALL } else { &[] };
    row(name, scalars, signatures, Meaning::Subgroup(how)).needs(extensions)
}

const fn count(name: &'static str, group: Group) -> Row {
    exchange(
        name,
        "uvec4 -> uint",
        Exchange::Combine(ByKind::all(GroupNonUniformBallotBitCount), group),
        ext::BALLOT,
    )
}

const SAME: &str = "T[N] -> T[N]";
const FROM_LANE: &str = "T[N], uint -> T[N]";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    scoped("subgroupElect", "-> bool", GroupNonUniformElect, ext::SUBGROUP),
    scoped("subgroupAll", "bool -> bool", GroupNonUniformAll, ext::VOTE),
    scoped("subgroupAny", "bool -> bool", GroupNonUniformAny, ext::VOTE),
    scoped("subgroupAllEqual", "T[N] -> bool", GroupNonUniformAllEqual, ext::VOTE),
    scoped("subgroupBroadcast", FROM_LANE, GroupNonUniformBroadcast, ext::BALLOT),
    scoped("subgroupBroadcastFirst", SAME, GroupNonUniformBroadcastFirst, ext::BALLOT),
    scoped("subgroupBallot", "bool -> uvec4", GroupNonUniformBallot, ext::BALLOT),
    scoped("subgroupInverseBallot", "uvec4 -> bool", GroupNonUniformInverseBallot, ext::BALLOT),
    scoped("subgroupBallotBitExtract", "uvec4, uint -> bool", GroupNonUniformBallotBitExtract, ext::BALLOT),
    scoped("subgroupBallotFindLSB", "uvec4 -> uint", GroupNonUniformBallotFindLSB, ext::BALLOT),
    scoped("subgroupBallotFindMSB", "uvec4 -> uint", GroupNonUniformBallotFindMSB, ext::BALLOT),
    count("subgroupBallotBitCount", Group::Reduce),
    count("subgroupBallotInclusiveBitCount", Group::InclusiveScan),
    count("subgroupBallotExclusiveBitCount", Group::ExclusiveScan),
    scoped("subgroupShuffle", FROM_LANE, GroupNonUniformShuffle, ext::SHUFFLE),
    scoped("subgroupShuffleXor", FROM_LANE, GroupNonUniformShuffleXor, ext::SHUFFLE),
    scoped("subgroupShuffleUp", FROM_LANE, GroupNonUniformShuffleUp, ext::SHUFFLE_RELATIVE),
    scoped("subgroupShuffleDown", FROM_LANE, GroupNonUniformShuffleDown, ext::SHUFFLE_RELATIVE),
    scoped("subgroupRotate", FROM_LANE, GroupNonUniformRotateKHR, ext::ROTATE),
    scoped("subgroupClusteredRotate", "T[N], uint, const uint -> T[N]", GroupNonUniformRotateKHR, ext::ROTATE),
    scoped("subgroupQuadBroadcast", FROM_LANE, GroupNonUniformQuadBroadcast, ext::QUAD),
    exchange("subgroupQuadSwapHorizontal", SAME, Exchange::Swap(0), ext::QUAD),
    exchange("subgroupQuadSwapVertical", SAME, Exchange::Swap(1), ext::QUAD),
    exchange("subgroupQuadSwapDiagonal", SAME, Exchange::Swap(2), ext::QUAD),
    exchange("subgroupPartitionNV", "T[N] -> uvec4", Exchange::Partition, ext::PARTITIONED),

    row("anyInvocation", &[], "bool -> bool", plain(SubgroupAnyKHR)),
    row("allInvocations", &[], "bool -> bool", plain(SubgroupAllKHR)),
    row("allInvocationsEqual", &[], "bool -> bool", plain(SubgroupAllEqualKHR)),
    row("anyInvocationARB", &[], "bool -> bool", plain(SubgroupAnyKHR)).needs(ext::ARB_VOTE),
    row("allInvocationsARB", &[], "bool -> bool", plain(SubgroupAllKHR)).needs(ext::ARB_VOTE),
    row("allInvocationsEqualARB", &[], "bool -> bool", plain(SubgroupAllEqualKHR)).needs(ext::ARB_VOTE),
    row("readInvocationARB", WIDE_NUMBERS, FROM_LANE, plain(SubgroupReadInvocationKHR)).needs(ext::ARB_BALLOT),
    row("readFirstInvocationARB", WIDE_NUMBERS, SAME, plain(SubgroupFirstInvocationKHR)).needs(ext::ARB_BALLOT),
    coded("ballotARB", "bool", ext::ARB_BALLOT, |checker, call| {
        let ballot = checker.op(SubgroupBallotKHR, Type::vector(Scalar::UINT, 4), &call.values(0));
        Ok(low_64_bits(checker, ballot))
    }),
    row("swizzleInvocationsAMD", WIDE_NUMBERS, "T[N], const uvec4 -> T[N]", Meaning::Code(|it, call| amd(it, call, 1))).needs(ext::AMD_BALLOT),
    row("swizzleInvocationsMaskedAMD", WIDE_NUMBERS, "T[N], const uvec3 -> T[N]", Meaning::Code(|it, call| amd(it, call, 2))).needs(ext::AMD_BALLOT),
    row("writeInvocationAMD", WIDE_NUMBERS, "T[N], T[N], uint -> T[N]", Meaning::Code(|it, call| amd(it, call, 3))).needs(ext::AMD_BALLOT),
    coded("mbcntAMD", "uint64_t -> uint", ext::AMD_BALLOT, |it, call| amd(it, call, 4)),
];

/// What may come between `subgroup` and the name of a function to combine with, and after that.
const SCANS: &[(&str, &str, Group, &str, Extensions)] = &[
    ("", "", Group::Reduce, SAME, ext::ARITHMETIC),
    ("Inclusive", "", Group::InclusiveScan, SAME, ext::ARITHMETIC),
    ("Exclusive", "", Group::ExclusiveScan, SAME, ext::ARITHMETIC),
    ("Clustered", "", Group::ClusteredReduce, "T[N], const uint -> T[N]", ext::CLUSTERED),
    ("Partitioned", "NV", Group::PartitionedReduceNV, "T[N], uvec4 -> T[N]", ext::PARTITIONED),
    (
        "PartitionedInclusive",
        "NV",
        Group::PartitionedInclusiveScanNV,
        "T[N], uvec4 -> T[N]",
        ext::PARTITIONED,
    ),
    (
        "PartitionedExclusive",
        "NV",
        Group::PartitionedExclusiveScanNV,
        "T[N], uvec4 -> T[N]",
        ext::PARTITIONED,
    ),
];

const fn logical(bitwise: Op, logical: Op) -> ByKind {
    ByKind([bitwise, bitwise, bitwise, logical])
}

const COMBINERS: &[(&str, &[Scalar], ByKind)] = &[
    (
        "Add",
        NUMBERS,
        ByKind::numbers(GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd),
    ),
    (
        "Mul",
        NUMBERS,
        ByKind::numbers(GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul),
    ),
    (
        "Min",
        NUMBERS,
        ByKind::numbers(GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin),
    ),
    (
        "Max",
        NUMBERS,
        ByKind::numbers(GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax),
    ),
    ("And", INTEGERS_AND_BOOL, logical(GroupNonUniformBitwiseAnd, GroupNonUniformLogicalAnd)),
    ("Or", INTEGERS_AND_BOOL, logical(GroupNonUniformBitwiseOr, GroupNonUniformLogicalOr)),
    ("Xor", INTEGERS_AND_BOOL, logical(GroupNonUniformBitwiseXor, GroupNonUniformLogicalXor)),
];

/// The row of a reduction or a scan, such as `subgroupInclusiveAdd`.
pub fn combining(name: &str) -> Option<Row> {
    if amd_combining(name).is_some() {
        return Some(
            row("", NUMBERS_FROM_16_BITS, SAME, Meaning::Code(combine_amd)).needs(ext::AMD_BALLOT),
        );
    }
    let rest = name.strip_prefix("subgroup")?;
    SCANS.iter().find_map(|&(prefix, suffix, group, signatures, extensions)| {
        let function = rest.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let &(_, scalars, ops) = COMBINERS.iter().find(|it| it.0 == function)?;
        Some(
            row("", scalars, signatures, Meaning::Subgroup(Exchange::Combine(ops, group)))
                .needs(extensions),
        )
    })
}

impl Exchange {
    pub fn lower(self, checker: &mut Checker, call: &Call) -> Result<Typed> {
        checker.require_version(3, format_args!("`{}`", call.name))?;
        if let Some(scalar) = call.arguments.first().and_then(|first| first.operand.ty().scalar()) {
            let extensions = match scalar {
                Scalar::HALF => ext::SUBGROUP_FLOAT16,
                Scalar::Int(8) | Scalar::Uint(8) => ext::SUBGROUP_INT8,
                Scalar::Int(16) | Scalar::Uint(16) => ext::SUBGROUP_INT16,
                Scalar::Int(64) | Scalar::Uint(64) => ext::SUBGROUP_INT64,
                _ => ext::NONE,
            };
            checker.unit.require(
                extensions,
                format_args!("`{}` on `{scalar}`", call.name),
                checker.here,
            )?;
        }
        let mut operands = vec![checker.uint(Scope::Subgroup.0)];
        operands.extend(call.values(0));
        let (op, literal) = match self {
            Self::Scoped(op) => (op, None),
            Self::Swap(direction) => {
                operands.push(checker.uint(direction));
                (GroupNonUniformQuadSwap, None)
            }
            Self::Combine(ops, group) => (ops.of(call.ty(0)), Some(group)),
            Self::Partition => {
                checker.need_extension("SPV_NV_shader_subgroup_partitioned");
                return Ok(checker.opaque(
                    Opcode::GroupNonUniformPartitionNV,
                    call.result,
                    ids(&operands[1..]),
                ));
            }
        };
        if matches!(op, GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast)
            && operands[2].constant().is_none()
        {
            checker.require_version(5, "a broadcast from a lane that is not a constant")?;
        }
        let last = call.arguments.len().saturating_sub(1);
        if call.name.starts_with("subgroupClustered")
            && let Some(size) =
                checker.known(call.typed(last)).filter(|&size| size.count_ones() != 1)
        {
            return Err(checker.unit.error(
                call.span(last),
                format!("a cluster's size must be a power of two, not {size}"),
            ));
        }
        if let (Some(group), Spirv::Core(opcode)) =
            (literal.filter(|&it| it > Group::ClusteredReduce), op.row().spirv)
        {
            checker.need(Capability::GroupNonUniformPartitionedNV);
            checker.need_extension("SPV_NV_shader_subgroup_partitioned");
            return Ok(group_instruction(checker, call, opcode, group));
        }
        Ok(checker.operation(
            Operation::new(op, &operands, literal.map(|it| it.0).as_slice()),
            call.result,
        ))
    }
}

fn group_instruction(checker: &mut Checker, call: &Call, opcode: Opcode, group: Group) -> Typed {
    let start =
        [OpaqueOperand::Value(checker.uint(Scope::Subgroup.0)), OpaqueOperand::Literal(group.0)];
    checker.opaque(opcode, call.result, [&start[..], &ids(&call.values(0))].concat())
}

/// A ballot as the older extension has it.
pub fn low_64_bits(checker: &mut Checker, ballot: Typed) -> Typed {
    let low = Operation::new(VectorShuffle, &[ballot.value; 2], &[0, 1]);
    let low = checker.operation(low, Type::vector(Scalar::UINT, 2));
    checker.op(Bitcast, UINT64, &[low.value])
}

fn amd(checker: &mut Checker, call: &Call, number: u32) -> Result<Typed> {
    checker.need_extension("SPV_AMD_shader_ballot");
    Ok(checker.extended("SPV_AMD_shader_ballot", number, call.result, ids(&call.values(0))))
}

/// Reads a name such as `minInvocationsInclusiveScanNonUniformAMD`. Gives the opcodes for floats,
/// signed and unsigned integers.
fn amd_combining(name: &str) -> Option<([Opcode; 3], Group)> {
    let (function, rest) = name.strip_suffix("AMD")?.split_once("Invocations")?;
    let (scan, is_nonuniform) =
        rest.strip_suffix("NonUniform").map_or((rest, false), |scan| (scan, true));
    let group =
        Group(["", "InclusiveScan", "ExclusiveScan"].iter().position(|&it| it == scan)? as u32);
    let uniform = match function {
        "add" => [Opcode::GroupFAdd, Opcode::GroupIAdd, Opcode::GroupIAdd],
        "min" => [Opcode::GroupFMin, Opcode::GroupSMin, Opcode::GroupUMin],
        "max" => [Opcode::GroupFMax, Opcode::GroupSMax, Opcode::GroupUMax],
        _ => return None,
    };
    // The two runs of opcodes are in the same order.
    let distance =
        if is_nonuniform { Opcode::GroupIAddNonUniformAMD.0 - Opcode::GroupIAdd.0 } else { 0 };
    Some((uniform.map(|opcode| Opcode(opcode.0 + distance)), group))
}

fn combine_amd(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let (opcodes, group) = amd_combining(call.name).expect("the name gave this row");
    checker.need_extension("SPV_AMD_shader_ballot");
    Ok(group_instruction(checker, call, opcodes[kind(call.result)], group))
}
