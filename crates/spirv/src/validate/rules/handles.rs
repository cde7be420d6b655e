//! Descriptor heaps and ray queries, which compute shaders can use but spirula does not run.

use super::variable::is_descriptor;
use crate::grammar::Row;
use crate::validate::decorations::Decorated;
use crate::validate::op::Op;
use crate::validate::types::{Ty, holds};
use crate::validate::want::*;
use crate::validate::{Check, Context};
use crate::{Decoration, Instruction, Opcode, StorageClass};

pub(super) fn owns(opcode: Opcode) -> bool {
    is!(opcode, Opcode: TypeBufferEXT | ConstantSizeOfEXT | BufferPointerEXT)
        || opcode.0 >= Opcode::RayQueryInitializeKHR.0
            && opcode.name().is_some_and(|name| name.starts_with("OpRayQuery"))
}

fn is_in_heap(ty: Ty<'_>) -> bool {
    is_descriptor(ty) || ty.is(Opcode::TypeBufferEXT)
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let is_buffer = |class| is!(class, StorageClass: Uniform | StorageBuffer);
    let (result, first) = (op.result(), op.value(0));
    match op.opcode {
        Opcode::TypeBufferEXT => {
            ensure!(is_buffer(StorageClass(op.words[0])), "a buffer is Uniform or StorageBuffer");
            Ok(())
        }
        Opcode::ConstantSizeOfEXT => {
            result.must_be(INT.bits(&[32, 64]))?;
            op.ty(0).and_then(|ty| ty.must(is_in_heap(ty.ty), "be the type of a descriptor"))
        }
        Opcode::BufferPointerEXT => {
            result.must(result.storage().is_some_and(is_buffer), "point into a buffer")?;
            first.must(first.is(Opcode::TypeUntypedPointerKHR), "be an untyped pointer into a heap")
        }
        _ => op.opcode.row().map_or(Ok(()), |row| ray_query(op, row)),
    }
}

fn ray_query<'a>(op: &'a Op<'a>, row: &Row) -> Check {
    op.cx.leave_unchecked("the result types of ray queries");
    let slots = &row.operands[row.result_count()..];
    op.values(0).zip(slots).try_for_each(|(operand, slot)| match slot.name {
        "RayQuery" => {
            operand.must(operand.pointee().is(Opcode::TypeRayQueryKHR), "point to a ray query")
        }
        "Accel" => operand
            .must(operand.is(Opcode::TypeAccelerationStructureKHR), "be an acceleration structure"),
        "Intersection" => operand.must_be(INT32.constant()),
        "RayFlags" | "CullMask" => operand.must_be(INT32),
        "RayOrigin" | "RayDirection" => operand.must_be(FLOAT32.vector_of(3)),
        "RayTMin" | "RayTMax" | "HitT" => operand.must_be(FLOAT32),
        _ => Ok(()),
    })
}

/// A stride or an offset that is the size of a descriptor.
pub(super) fn check_size(
    cx: &Context<'_>,
    applied: &Decorated<'_>,
    target: Instruction<'_>,
) -> Check {
    let (decoration, ty, size) =
        (applied.decoration, cx.types.get(applied.target), applied.parameters[0]);
    let is_placed = if decoration == Decoration::OffsetIdEXT {
        applied.member.is_some()
    } else {
        ty.is_array()
    };
    ensure!(
        is_placed && ty.holds(holds::OPAQUE),
        "{decoration} does not apply to {}",
        cx.name(applied.target)
    );
    ensure!(cx.type_of(size).is_int(32), "the operand of {decoration} must be a 32-bit integer");
    let is_earlier = cx.module.definition(size).is_some_and(|size| size.index() < target.index());
    ensure!(is_earlier, "{} must be defined before {}", cx.name(size), cx.name(applied.target));
    Ok(())
}
