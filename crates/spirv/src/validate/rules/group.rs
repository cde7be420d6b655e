//! Subgroup and group instructions.

use super::{synchronization, unchecked};
use crate::grammar::{Class, Kind};
use crate::validate::Check;
use crate::validate::op::Op;
use crate::validate::want::*;
use crate::{Capability, GroupOperation, Opcode, Scope};

const BALLOT: Want = UINT32.vector_of(4);

// The first `ANY` after a result is the scope, and the second is the group operation.
signatures! {
    fn signature(Opcode) {
        GroupNonUniformElect => [BOOL];
        GroupNonUniformAll | GroupNonUniformAny | GroupAll | GroupAny => [BOOL, ANY, BOOL];
        GroupNonUniformAllEqual => [BOOL, ANY, SCALARS];
        GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst | GroupNonUniformShuffle
            | GroupNonUniformShuffleXor | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown
            | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => [SCALARS, ANY, SAME, UINT];
        GroupNonUniformRotateKHR => [SCALARS, ANY, SAME, UINT, UINT.constant()];
        GroupNonUniformBallot => [BALLOT, ANY, BOOL];
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => [BOOL, ANY, BALLOT, UINT];
        GroupNonUniformBallotBitCount => [UINT, ANY, ANY, BALLOT];
        GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => [UINT, ANY, BALLOT];
        GroupNonUniformIAdd | GroupNonUniformIMul | GroupNonUniformSMin | GroupNonUniformSMax
            | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor
            | GroupIAdd | GroupSMin | GroupSMax | GroupUMin | GroupUMax | GroupIMulKHR
            | GroupBitwiseAndKHR | GroupBitwiseOrKHR | GroupBitwiseXorKHR | GroupIAddNonUniformAMD
            | GroupSMinNonUniformAMD | GroupSMaxNonUniformAMD | GroupUMinNonUniformAMD
            | GroupUMaxNonUniformAMD => [INTS, ANY, ANY, SAME];
        GroupNonUniformUMin | GroupNonUniformUMax => [UINTS, ANY, ANY, SAME];
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax
            | GroupFAdd | GroupFMin | GroupFMax | GroupFMulKHR | GroupFAddNonUniformAMD
            | GroupFMinNonUniformAMD | GroupFMaxNonUniformAMD => [FLOATS, ANY, ANY, SAME];
        GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor
            | GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR => [BOOLS, ANY, ANY, SAME];
        GroupBroadcast => [SCALARS, ANY, SAME, INTS];
        GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR | SubgroupAllKHR | SubgroupAnyKHR => [BOOL, BOOL];
        SubgroupAllEqualKHR => [BOOL, SCALARS];
        SubgroupBallotKHR => [INT32.vector_of(4), BOOL];
        GroupNonUniformPartitionEXT => [BALLOT, SCALARS];
        SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR | SubgroupShuffleINTEL
            | SubgroupShuffleXorINTEL => [SCALARS, SAME, INT];
        SubgroupShuffleDownINTEL | SubgroupShuffleUpINTEL => [SCALARS, SAME, SAME, INT];
        SubgroupMatrixMultiplyAccumulateINTEL => [NUMBERS, INT32.constant(), NUMBERS, NUMBERS, NUMBERS];
        Subgroup2DBlockLoadINTEL | Subgroup2DBlockLoadTransformINTEL | Subgroup2DBlockLoadTransposeINTEL
            | Subgroup2DBlockPrefetchINTEL => [ANY, SIZE, SIZE, SIZE, SIZE, ANY, INT, INT, INT, INT32.vector_of(2)];
        Subgroup2DBlockStoreINTEL => [ANY, SIZE, SIZE, SIZE, SIZE, ANY, ANY, INT, INT, INT, INT32.vector_of(2)];
    }
}

const SIZE: Want = INT32.constant();

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (Some(signature), Some(row)) = (signature(op.opcode), op.opcode.row()) else {
        return unchecked(op);
    };
    let cx = op.cx;
    if row.class == Some(Class::Group) && op.opcode != Opcode::GroupNonUniformRotateKHR {
        cx.advise(op.instruction, op.fit(signature));
        return Ok(());
    }
    op.fit(signature)?;
    if row.operands.get(2).is_some_and(|slot| slot.kind == Kind::IdScope)
        && let Some(scope) = synchronization::execution_scope(op.value(0), cx)?
        && row.class == Some(Class::NonUniform)
    {
        ensure!(scope == Scope::Subgroup, "the scope of {} must be Subgroup, not {scope}", op.name);
    }
    match op.opcode {
        Opcode::GroupNonUniformBroadcast | Opcode::GroupNonUniformQuadBroadcast
            if !cx.is_from(5) =>
        {
            op.value(2).must(op.value(2).is_constant(), "be a constant before SPIR-V 1.5")
        }
        Opcode::GroupNonUniformQuadSwap => {
            op.value(2).must_be(UINT.constant())?;
            cx.advise(op.instruction, op.value(2).value_must(|it| it < 3, "be 0, 1 or 2"));
            Ok(())
        }
        Opcode::GroupNonUniformRotateKHR => {
            op.value(3).value_must(u64::is_power_of_two, "be a power of two")
        }
        Opcode::GroupNonUniformBallotBitCount => {
            let is_plain = is!(GroupOperation(op.words[1]), GroupOperation: Reduce | InclusiveScan | ExclusiveScan);
            ensure!(
                is_plain || !cx.is_vulkan,
                "the operation must be a reduction or a scan (VUID 04685)"
            );
            Ok(())
        }
        _ if row.capabilities.contains(&Capability::GroupNonUniformClustered) => cluster(op),
        _ => Ok(()),
    }
}

fn cluster<'a>(op: &'a Op<'a>) -> Check {
    let extra = op.value(3);
    match GroupOperation(op.words[1]) {
        GroupOperation::PartitionedReduceEXT
        | GroupOperation::PartitionedInclusiveScanEXT
        | GroupOperation::PartitionedExclusiveScanEXT => extra.must_be(INT.vector_of(4)),
        operation if operation == GroupOperation::ClusteredReduce || extra.exists() => {
            extra.must_be(UINT.constant())?;
            op.cx.advise(
                op.instruction,
                extra.value_must(u64::is_power_of_two, "be a power of two"),
            );
            Ok(())
        }
        _ => Ok(()),
    }
}
