//! Access chains, typed and untyped.

use super::memory::pointer;
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Ty, holds};
use crate::validate::want::*;
use crate::{Capability, Decoration, Opcode, StorageClass};

pub(super) fn owns(opcode: Opcode) -> bool {
    is_untyped(opcode)
        || is!(opcode, Opcode: AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain)
}

fn is_untyped(opcode: Opcode) -> bool {
    is!(opcode, Opcode: UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR)
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (result, is_untyped) = (op.result(), is_untyped(op.opcode));
    let mut position = usize::from(is_untyped);
    let (base, class) = pointer(op, position)?;
    let kind = if is_untyped { Opcode::TypeUntypedPointerKHR } else { Opcode::TypePointer };
    let fits = result.is(kind) && result.storage() == Some(class);
    result.must(fits, format_args!("be an {kind} into {class}, as the base is"))?;
    let start = if is_untyped { op.ty(0)?.ty } else { base.pointee() };
    base.must(start.exists(), "be a typed pointer")?;
    ensure!(!is_untyped || !start.is_pointer(), "the base type must not be a pointer");
    if is!(op.opcode, Opcode: PtrAccessChain | InBoundsPtrAccessChain | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR)
    {
        position += 1;
        element(op, base, class, start, op.value(position))?;
    }
    let (mut indexes, limit) = (op.values(position + 1), op.cx.options.limits.access_chain_indexes);
    ensure!(indexes.len() <= limit as usize, "there are more than {limit} indexes");
    let end = indexes.try_fold(start, |ty, index| step(op, ty, index))?;
    result.must(is_untyped || result.pointee() == end, format_args!("point to {end}"))
}

fn step<'a>(op: &Op<'_>, ty: Ty<'a>, index: Subject<'_>) -> Check<Ty<'a>> {
    index.must_be(INT)?;
    if !ty.is(Opcode::TypeStruct) {
        ensure!(ty.element(0).exists(), "the indexes go on past {ty}, which is no composite");
        let is_negative = op.cx.constants.signed(index.value).is_some_and(|it| it < 0);
        let is_literal = index.origin() == Opcode::Constant && op.cx.is_logical();
        advise!(
            op,
            !(is_negative && is_literal && op.result().holds(holds::LOGICAL_POINTER)),
            "an index must not be negative"
        );
        return Ok(ty.element(0));
    }
    let member = index.constant().filter(|_| is!(index.origin(), Opcode: Constant | ConstantNull));
    let member =
        member.ok_or_else(|| index.fault(format_args!("be an OpConstant to index a struct")))?;
    let count = ty.words.len();
    ensure!(member < count as u64, "{ty} has {count} members, and no member {member}");
    Ok(ty.element(member))
}

/// The step from the base to one of its neighbours.
fn element(
    op: &Op<'_>,
    base: Subject<'_>,
    class: StorageClass,
    ty: Ty<'_>,
    element: Subject<'_>,
) -> Check {
    let cx = op.cx;
    element.must_be(INT)?;
    let is_block = cx.decorations.is_any_block(ty.id);
    let is_zero = element.constant().is_none_or(|it| it == 0);
    element.must(!is_block || is_zero, "be 0 where the base points to a block")?;
    let is_laid_out = is!(class, StorageClass: Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant)
        || class == StorageClass::Workgroup && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
    let has_stride = cx.decorations.has(base.id, Decoration::ArrayStride);
    base.must(!cx.is_shader || !is_laid_out || has_stride, "have a type with an ArrayStride")?;
    let is_allowed = is!(class, StorageClass: Workgroup | StorageBuffer | PhysicalStorageBuffer);
    base.must(!cx.is_vulkan || is_allowed, "point into Workgroup or a storage buffer (VUID 07650)")
}
