//! Type declarations.

use rustc_hash::FxHashMap;

use super::{cooperative_matrix, graph, image, tensor, unchecked};
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Scalar, Ty, holds};
use crate::validate::want::*;
use crate::validate::{Check, Context};
use crate::{Capability, Decoration, NumberType, Opcode, StorageClass};

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (cx, ty) = (op.cx, op.cx.types.get(op.id()));
    match op.opcode {
        Opcode::TypeInt => integer(op, ty),
        Opcode::TypeFloat => float(op, ty),
        Opcode::TypeVector => {
            let (component, count) = (op.ty(0)?, op.words[1]);
            let takes_pointers = cx.has(Capability::MaskedGatherScatterINTEL);
            component.must(
                component.is_scalar() || takes_pointers && component.is_pointer(),
                "be a scalar",
            )?;
            ensure!(count > 0, "a vector must have components");
            if (2..=4).contains(&count) || cx.has(Capability::Vector16) && [8, 16].contains(&count)
            {
                return Ok(());
            }
            cx.need(Capability::LongVectorEXT, format_args!("a vector of {count}"))
        }
        Opcode::TypeVectorIdEXT => {
            op.ty(0)?.must_be(if cx.has(Capability::LongVectorEXT) { SCALAR } else { NUMBER })?;
            op.value(1).must_be(INT32).and_then(|()| length(op.value(1)))
        }
        Opcode::TypeMatrix => {
            let column = op.ty(0)?;
            column.must_be(FLOAT.vector())?;
            column.must(
                column.is(Opcode::TypeVector) && !column.holds(holds::LONG_VECTOR),
                "have 2 to 4 components",
            )?;
            ensure!((2..=4).contains(&op.words[1]), "a matrix must have 2 to 4 columns");
            Ok(())
        }
        Opcode::TypeArray | Opcode::TypeRuntimeArray => array(op),
        Opcode::TypeStruct => structure(op, ty),
        Opcode::TypePointer => op.ty(1).and_then(|_| storage_class(cx, ty)),
        Opcode::TypeUntypedPointerKHR => storage_class(cx, ty),
        Opcode::TypeForwardPointer => forward_pointer(op),
        Opcode::TypeFunction => {
            op.ty(0)?;
            let limit = cx.options.limits.function_arguments as usize;
            ensure!(op.words.len() - 1 <= limit, "the function has more than {limit} parameters");
            (1..op.words.len()).try_for_each(|position| not_void(op.ty(position)?))
        }
        Opcode::TypeImage | Opcode::TypeSampledImage => image::declaration(op),
        Opcode::TypeCooperativeMatrixKHR | Opcode::TypeCooperativeMatrixNV => {
            cooperative_matrix::declaration(op)
        }
        Opcode::TypeTensorARM | Opcode::TypeTensorLayoutNV | Opcode::TypeTensorViewNV => {
            tensor::declaration(op)
        }
        Opcode::TypeGraphARM => graph::declaration(op),
        _ if op.words.is_empty() => Ok(()),
        _ => unchecked(op),
    }
}

fn not_void(ty: Subject<'_>) -> Check {
    ty.must(!ty.is(Opcode::TypeVoid), "not be void")
}

/// A constant that counts something.
pub(super) fn length(length: Subject<'_>) -> Check {
    length.must_be(INT.constant())?;
    let sign =
        if length.scalar == Scalar::Signed { 1 << (length.width.clamp(1, 64) - 1) } else { 0 };
    length.value_must(|value| value != 0 && value & sign == 0, "be at least 1")
}

fn integer(op: &Op<'_>, ty: Ty<'_>) -> Check {
    let cx = op.cx;
    let most = u32::from(!cx.has(Capability::Kernel));
    let signedness =
        if ty.words[1] > most { Err(fault!("signedness must be at most {most}")) } else { Ok(()) };
    if ty.width == 32 {
        return signedness;
    }
    cx.advise(op.instruction, signedness);
    let extension = |name| cx.outline.extensions.contains(name);
    match ty.width {
        _ if cx.has(Capability::ArbitraryPrecisionIntegersINTEL) => Ok(()),
        8 if stores_8_bits(cx) => Ok(()),
        16 if stores_16_bits(cx) || extension("SPV_AMD_gpu_shader_int16") => Ok(()),
        4 => cx.need(Capability::Int4TypeINTEL, "a 4-bit integer"),
        8 => cx.need(Capability::Int8, "an 8-bit integer"),
        16 => cx.need(Capability::Int16, "a 16-bit integer"),
        64 => cx.need(Capability::Int64, "a 64-bit integer"),
        width => Err(fault!("an integer cannot have {width} bits")),
    }
}

fn stores_8_bits(cx: &Context<'_>) -> bool {
    use Capability as C;
    [
        C::StorageBuffer8BitAccess,
        C::StoragePushConstant8,
        C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
    ]
    .into_iter()
    .any(|capability| cx.has(capability))
}

fn stores_16_bits(cx: &Context<'_>) -> bool {
    use Capability as C;
    let workgroup = C::WorkgroupMemoryExplicitLayout16BitAccessKHR;
    [C::StorageBuffer16BitAccess, C::StoragePushConstant16, C::StorageInputOutput16, workgroup]
        .into_iter()
        .any(|capability| cx.has(capability))
}

fn float(op: &Op<'_>, ty: Ty<'_>) -> Check {
    let (cx, width) = (op.cx, ty.width);
    ensure!(
        NumberType::declared_by(op.instruction).is_some(),
        "a float of this encoding cannot have {width} bits"
    );
    let is_stored = stores_16_bits(cx) || cx.has(Capability::Float16Buffer);
    match width {
        _ if ty.holds(holds::ENCODED_FLOAT) => Ok(()),
        16 if is_stored || cx.outline.extensions.contains("SPV_AMD_gpu_shader_half_float") => {
            Ok(())
        }
        16 => cx.need(Capability::Float16, "a 16-bit float"),
        64 => cx.need(Capability::Float64, "a 64-bit float"),
        _ => Ok(()),
    }
}

fn array<'a>(op: &'a Op<'a>) -> Check {
    let (cx, element) = (op.cx, op.ty(0)?);
    not_void(element)?;
    let is_unsized = cx.is_vulkan && element.is(Opcode::TypeRuntimeArray);
    element.must(!is_unsized, "not be a runtime array in Vulkan (VUID 04680)")?;
    let has_stride = cx.decorations.has(op.id(), Decoration::ArrayStride);
    ensure!(
        !(cx.is_shader && has_stride && cx.decorations.is_any_block(element.id)),
        "an array of blocks cannot have an ArrayStride"
    );
    op.optional(1).map_or(Ok(()), length)
}

fn structure<'a>(op: &'a Op<'a>, ty: Ty<'_>) -> Check {
    let (cx, limits, members) = (op.cx, op.cx.options.limits, op.words.len());
    ensure!(
        members <= limits.struct_members as usize,
        "the struct has more than {} members",
        limits.struct_members
    );
    ensure!(ty.depth <= limits.struct_depth, "structs nest more than {} deep", limits.struct_depth);
    let is_block = cx.decorations.is_any_block(ty.id);
    let takes_opaque = !cx.is_vulkan
        || cx.options.before_hlsl_legalization
        || cx.has(Capability::BindlessTextureNV)
        || cx.has(Capability::DescriptorHeapEXT);
    for position in 0..members {
        let member = op.ty(position)?;
        not_void(member)?;
        let has_built_ins = member.is(Opcode::TypeStruct) && member.holds(holds::BUILT_IN);
        member.must(!has_built_ins, "not be a struct of built-ins")?;
        member.must(!is_block || !member.holds(holds::BLOCK), "not hold a block within a block")?;
        let is_opaque = member.holds(holds::OPAQUE)
            && !is!(member.innermost().opcode, Opcode: TypeTensorLayoutNV | TypeTensorViewNV | TypeStruct);
        member.must(takes_opaque || !is_opaque, "not be opaque in Vulkan (VUID 04667)")?;
        if cx.is_vulkan && member.is(Opcode::TypeRuntimeArray) {
            let is_last = is_block && position + 1 == members;
            ensure!(
                is_last,
                "a runtime array must be the last member of a Block or BufferBlock (VUID 04680)"
            );
        }
    }
    let is_built_in =
        |member| cx.decorations.find(ty.id, Some(member), Decoration::BuiltIn).is_some();
    let built_ins = if ty.holds(holds::BUILT_IN) {
        (0..members as u32).filter(|&it| is_built_in(it)).count()
    } else {
        0
    };
    ensure!(
        built_ins == 0 || built_ins == members,
        "either all of a struct's members are built-ins, or none is"
    );
    Ok(())
}

fn storage_class(cx: &Context<'_>, pointer: Ty<'_>) -> Check {
    let class = StorageClass(pointer.words[0]);
    if !cx.is_vulkan {
        return Ok(());
    }
    let is_foreign =
        is!(class, StorageClass: CrossWorkgroup | Generic | AtomicCounter | CodeSectionINTEL);
    ensure!(!is_foreign, "Vulkan has no storage class {class} (VUID 04643)");
    if pointer.is(Opcode::TypePointer) {
        return Ok(());
    }
    let can_be_untyped = is!(class, StorageClass: Image | UniformConstant | Workgroup | StorageBuffer
        | Uniform | PushConstant | PhysicalStorageBuffer);
    ensure!(can_be_untyped, "a pointer into {class} cannot be untyped in Vulkan (VUID 11417)");
    match class {
        StorageClass::Workgroup => {
            cx.need(Capability::WorkgroupMemoryExplicitLayoutKHR, "an untyped Workgroup pointer")
        }
        _ => Ok(()),
    }
}

fn forward_pointer<'a>(op: &'a Op<'a>) -> Check {
    let (pointer, class) = (op.ty(0)?, StorageClass(op.words[1]));
    pointer.must(pointer.storage() == Some(class), format_args!("be a pointer into {class}"))?;
    pointer.must(pointer.pointee().is(Opcode::TypeStruct), "point to a struct")?;
    let is_allowed = !op.cx.is_vulkan || class == StorageClass::PhysicalStorageBuffer;
    pointer.must(is_allowed, "point into PhysicalStorageBuffer in Vulkan (VUID 04711)")
}

/// Only aggregates and pointers may be declared twice.
pub(super) fn check_uniqueness(cx: &Context<'_>) -> Check {
    let mut declared = FxHashMap::default();
    for instruction in cx.globals() {
        let ty = cx.types.get(instruction.result_id().unwrap_or(0));
        let may_repeat = ty.is_array()
            || ty.is_pointer()
            || is!(ty.opcode, Opcode: TypeStruct | TypeNodePayloadArrayAMDX);
        if ty.exists()
            && !may_repeat
            && let Some(first) = declared.insert((ty.opcode, ty.words), ty.id)
        {
            return Err(
                fault!("this type is declared already, as {}", cx.name(first)).at(instruction)
            );
        }
    }
    Ok(())
}
