//! Loads, stores and copies, and their memory operands.

use super::{access_chain, composite, image, synchronization, unchecked, variable};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Ty, holds};
use crate::validate::want::*;
use crate::{Capability, Decoration, MemoryAccess, Opcode, StorageClass};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    Both,
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    match op.opcode {
        Opcode::Variable | Opcode::UntypedVariableKHR => variable::check(op),
        Opcode::Load => load(op),
        Opcode::Store => store(op),
        Opcode::CopyMemory | Opcode::CopyMemorySized => copy(op),
        Opcode::ArrayLength | Opcode::UntypedArrayLengthKHR => array_length(op),
        Opcode::PtrEqual | Opcode::PtrNotEqual | Opcode::PtrDiff => compare(op),
        Opcode::ImageTexelPointer | Opcode::UntypedImageTexelPointerEXT => image::texel_pointer(op),
        Opcode::GenericPtrMemSemantics => op.fit(&[UINT32]),
        opcode if access_chain::owns(opcode) => access_chain::check(op),
        _ => unchecked(op),
    }
}

pub(super) fn pointer<'a>(op: &'a Op<'a>, position: usize) -> Check<(Subject<'a>, StorageClass)> {
    let pointer = op.value(position);
    Ok((pointer, pointer.storage().ok_or_else(|| pointer.fault(format_args!("be a pointer")))?))
}

fn load<'a>(op: &'a Op<'a>) -> Check {
    let ((pointer, class), result) = (pointer(op, 0)?, op.result());
    if pointer.is(Opcode::TypePointer) {
        result.must_have_type(pointer.pointee())?;
    }
    let is_sized = !result.holds(holds::RUNTIME_ARRAY) || op.cx.options.before_hlsl_legalization;
    result.must(is_sized, "not hold a runtime array")?;
    operands(op, 1, Access::Read, class, result.ty).map(drop)
}

fn store<'a>(op: &'a Op<'a>) -> Check {
    let ((pointer, class), object, cx) = (pointer(op, 0)?, op.value(1), op.cx);
    object.must(object.exists() && !object.is(Opcode::TypeVoid), "be a value")?;
    let is_relaxed = cx.options.relax_struct_store && object.is(Opcode::TypeStruct);
    let is_alike = is_relaxed && composite::match_logically(cx, object.ty, pointer.pointee())?;
    if pointer.is(Opcode::TypePointer) && !is_alike {
        object.must_have_type(pointer.pointee())?;
    }
    writable(op, pointer, class)?;
    let is_handle = cx.is_vulkan && variable::is_descriptor(object.innermost());
    let is_allowed =
        !is_handle || cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV);
    object.must(is_allowed, "not be an image, a sampler or a tensor in Vulkan (VUID 06924)")?;
    operands(op, 2, Access::Write, class, object.ty).map(drop)
}

fn writable(op: &Op<'_>, pointer: Subject<'_>, class: StorageClass) -> Check {
    let is_read_only =
        is!(class, StorageClass: UniformConstant | Input | PushConstant | ShaderRecordBufferKHR);
    pointer.must(!is_read_only, format_args!("not point into {class}, which is read-only"))?;
    if op.cx.is_vulkan && class == StorageClass::Uniform {
        let is_uniform = is_in_block(op, pointer)?;
        pointer
            .must(!is_uniform, "not point into a uniform block, which is read-only (VUID 06925)")?;
    }
    Ok(())
}

/// Whether a pointer is derived from a variable that holds a `Block`, and not a `BufferBlock`.
fn is_in_block(op: &Op<'_>, pointer: Subject<'_>) -> Check<bool> {
    let (cx, mut definition) = (op.cx, pointer.definition());
    while let Some(step) =
        definition.filter(|it| access_chain::owns(it.opcode()) || it.opcode() == Opcode::CopyObject)
    {
        cx.spend(1, "chains of pointers")?;
        definition = cx.module.definition(step.operand_words()[0]);
    }
    let content =
        definition.filter(|&it| variable::is_variable(it)).map(|it| variable::content(cx, it).1);
    Ok(content.is_some_and(|ty| cx.decorations.has(ty.unarrayed().id, Decoration::Block)))
}

fn copy<'a>(op: &'a Op<'a>) -> Check {
    let ((target, to), (source, from)) = (pointer(op, 0)?, pointer(op, 1)?);
    let ty = if target.is(Opcode::TypePointer) { target.pointee() } else { source.pointee() };
    let start = if op.opcode == Opcode::CopyMemorySized {
        op.value(2).must_be(INT)?;
        op.value(2).value_must(|size| size > 0, "not be 0")?;
        3
    } else {
        target.must(ty.exists() && !ty.is(Opcode::TypeVoid), "point to data of a known type")?;
        let agrees = !source.is(Opcode::TypePointer) || source.pointee() == ty;
        source.must(agrees, format_args!("point to {ty}"))?;
        2
    };
    op.cx.advise(op.instruction, writable(op, target, to));
    let second = start
        + op.words.get(start).map_or(0, |&mask| 1 + (mask & WITH_PARAMETER).count_ones() as usize);
    if second >= op.words.len() {
        return [to, from]
            .into_iter()
            .try_for_each(|class| operands(op, start, Access::Both, class, ty).map(drop));
    }
    ensure!(op.cx.is_from(4), "a second memory operand needs SPIR-V 1.4");
    operands(op, start, Access::Write, to, ty)?;
    operands(op, second, Access::Read, from, ty).map(drop)
}

const WITH_PARAMETER: u32 = MemoryAccess::Aligned.0
    | MemoryAccess::MakePointerAvailable.0
    | MemoryAccess::MakePointerVisible.0
    | MemoryAccess::AliasScopeINTELMask.0
    | MemoryAccess::NoAliasINTELMask.0;

/// Checks the memory operands at `position`, if there are any, and gives the position after them.
pub(super) fn operands<'a>(
    op: &'a Op<'a>,
    position: usize,
    access: Access,
    class: StorageClass,
    ty: Ty<'_>,
) -> Check<usize> {
    use MemoryAccess as M;
    let (mask, mut next) = (M(op.words.get(position).copied().unwrap_or(0)), position + 1);
    let is_physical = class == StorageClass::PhysicalStorageBuffer;
    if mask.contains(M::Aligned) {
        let (alignment, widest) = (op.words[next], ty.widest / 8);
        ensure!(alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
        let is_enough = !is_physical || !op.cx.is_vulkan || alignment >= widest;
        ensure!(
            is_enough,
            "the alignment {alignment} is less than a scalar of {widest} bytes (VUID 06314)"
        );
        next += 1;
    } else {
        ensure!(
            !is_physical,
            "an access to PhysicalStorageBuffer needs the operand Aligned (VUID 04708)"
        );
    }
    for (bit, wrong) in
        [(M::MakePointerAvailable, Access::Read), (M::MakePointerVisible, Access::Write)]
    {
        if mask.contains(bit) {
            ensure!(access != wrong, "{bit} does not apply to this access of {}", op.name);
            ensure!(mask.contains(M::NonPrivatePointer), "{bit} needs NonPrivatePointer");
            synchronization::memory_scope(op.value(next), op.cx)?;
            next += 1;
        }
    }
    let is_shared = is!(class, StorageClass: Uniform | Workgroup | CrossWorkgroup | Generic | Image
        | StorageBuffer | PhysicalStorageBuffer | TaskPayloadWorkgroupEXT);
    ensure!(
        is_shared || !mask.contains(M::NonPrivatePointer),
        "NonPrivatePointer does not apply to {class}"
    );
    Ok(position + 1 + (mask.0 & WITH_PARAMETER).count_ones() as usize)
}

fn array_length<'a>(op: &'a Op<'a>) -> Check {
    op.result().must_be(UINT.bits(&[32, 64]))?;
    let position = usize::from(op.opcode == Opcode::UntypedArrayLengthKHR);
    let (pointer, class) = pointer(op, position)?;
    pointer.must(
        pointer.is(Opcode::TypePointer) == (position == 0),
        "be typed only for OpArrayLength",
    )?;
    let structure = if position == 0 { pointer.pointee() } else { op.ty(0)?.ty };
    pointer.must(structure.is(Opcode::TypeStruct), "point to a struct")?;
    let member = op.words[position + 1] as usize;
    let is_last =
        member + 1 == structure.words.len() && structure.part(member).is(Opcode::TypeRuntimeArray);
    ensure!(is_last, "member {member} of {structure} must be its last, and a runtime array");
    let is_uniform =
        class == StorageClass::Uniform && op.cx.decorations.has(structure.id, Decoration::Block);
    pointer.must(!is_uniform || !op.cx.is_vulkan, "not point to a uniform block (VUID 11805)")
}

fn compare<'a>(op: &'a Op<'a>) -> Check {
    let (cx, (first, class), (second, other)) = (op.cx, pointer(op, 0)?, pointer(op, 1)?);
    op.result().must_be(if op.opcode == Opcode::PtrDiff { INT } else { BOOL })?;
    let is_untyped = [first, second].iter().any(|it| it.is(Opcode::TypeUntypedPointerKHR));
    if !is_untyped || op.opcode == Opcode::PtrDiff || class != other {
        second.must_have_type(first.ty)?;
    }
    match class {
        StorageClass::PhysicalStorageBuffer => {
            first.must(false, "not point into PhysicalStorageBuffer")
        }
        _ if !cx.is_logical() => Ok(()),
        StorageClass::StorageBuffer => cx.need(Capability::VariablePointersStorageBuffer, op.name),
        StorageClass::Workgroup => cx.need(Capability::VariablePointers, op.name),
        _ => first.must(false, "point into StorageBuffer or Workgroup"),
    }
}
