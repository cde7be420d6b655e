//! `SPV_NV_cooperative_vector`.

use super::memory::{self, Access};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::agree;
use crate::validate::want::*;
use crate::{ComponentType, Opcode, StorageClass};

const VECTOR: Want = NUMBER.vector();
const OFFSET: Want = INT.bits(&[32, 64]);
const FIXED: Want = INT32.constant();

signatures! {
    fn signature(Opcode) {
        CooperativeVectorLoadNV => [VECTOR, ANY, OFFSET];
        CooperativeVectorStoreNV | CooperativeVectorReduceSumAccumulateNV => [ANY, ANY, OFFSET, VECTOR];
        CooperativeVectorOuterProductAccumulateNV
            => [ANY, ANY, OFFSET, VECTOR, VECTOR.like_operand(2, COMPONENT), FIXED, FIXED, INT32];
        CooperativeVectorMatrixMulNV
            => [VECTOR, VECTOR, FIXED, ANY, OFFSET, FIXED, FIXED, FIXED, FIXED, BOOL.constant()];
        CooperativeVectorMatrixMulAddNV
            => [VECTOR, VECTOR, FIXED, ANY, OFFSET, FIXED, ANY, OFFSET, FIXED, FIXED, FIXED, FIXED, BOOL.constant()];
    }
}

pub(super) fn owns(opcode: Opcode) -> bool {
    signature(opcode).is_some()
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    op.fit(signature(op.opcode).unwrap_or_default())?;
    match op.opcode {
        Opcode::CooperativeVectorLoadNV => {
            memory::operands(op, 2, Access::Read, array(op, 0)?, op.result().component()).map(drop)
        }
        Opcode::CooperativeVectorStoreNV => {
            memory::operands(op, 3, Access::Write, array(op, 0)?, op.value(2).component()).map(drop)
        }
        Opcode::CooperativeVectorMatrixMulNV => multiply(op, 5),
        Opcode::CooperativeVectorMatrixMulAddNV => {
            array(op, 5).and_then(|_| interpretation(op.value(7))).and_then(|()| multiply(op, 8))
        }
        _ => array(op, 0).map(drop),
    }
}

fn array<'a>(op: &'a Op<'a>, position: usize) -> Check<StorageClass> {
    let (pointer, class) = memory::pointer(op, position)?;
    let is_shared = is!(class, StorageClass: Workgroup | CrossWorkgroup | StorageBuffer | PhysicalStorageBuffer);
    pointer.must(is_shared, "point into Workgroup or a storage buffer")?;
    let is_array = pointer.pointee().is_array() && NUMBERS.takes(pointer.pointee().part(0));
    pointer.must(
        is_array || !pointer.is(Opcode::TypePointer),
        "point to an array of scalars or vectors of numbers",
    )?;
    Ok(class)
}

fn interpretation(operand: Subject<'_>) -> Check {
    operand.value_must(|value| ComponentType(value as u32).row().is_some(), "be a component type")
}

/// `sizes` is the position of M, which K follows.
fn multiply<'a>(op: &'a Op<'a>, sizes: usize) -> Check {
    let (result, input, rows, depth) =
        (op.result(), op.value(0), op.value(sizes), op.value(sizes + 1));
    array(op, 2)?;
    op.cx.advise(
        op.instruction,
        op.optional(sizes + 4).map_or(Ok(()), |stride| stride.must_be(INT32)),
    );
    interpretation(op.value(1)).and_then(|()| interpretation(op.value(4)))?;
    let is_wide =
        INT32.vector().takes(result.ty) || FLOAT.bits(&[16, 32]).vector().takes(result.ty);
    result.must(is_wide, "hold f16, f32 or 32-bit integers")?;
    rows.value_must(
        |rows| result.has_count(rows),
        format_args!("count the components of {}", result.ty),
    )?;
    let read_as = op.value(1).constant().map(|value| ComponentType(value as u32));
    let is_unpacked = read_as
        .is_some_and(|it| !is!(it, ComponentType: SignedInt8PackedNV | UnsignedInt8PackedNV));
    depth.value_must(
        |depth| !is_unpacked || agree(input.count, Some(depth)),
        format_args!("count the components of {}", input.ty),
    )
}
