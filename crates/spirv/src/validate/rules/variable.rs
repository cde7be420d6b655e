//! Variables: what each storage class may hold.

use super::limited::stored_only;
use crate::validate::op::Op;
use crate::validate::types::{Ty, holds};
use crate::validate::{Check, Context};
use crate::{Capability, Decoration, Instruction, Opcode, StorageClass};

pub(in crate::validate) fn is_variable(instruction: Instruction<'_>) -> bool {
    is!(instruction.opcode(), Opcode: Variable | UntypedVariableKHR)
}

/// The storage class of a variable, and the type of its content.
pub(in crate::validate) fn content<'a>(
    cx: &'a Context<'_>,
    variable: Instruction<'_>,
) -> (StorageClass, Ty<'a>) {
    let words = variable.operand_words();
    let ty = match variable.opcode() {
        Opcode::Variable => cx.types.get(variable.words()[1]).pointee(),
        _ => cx.types.get(words.get(1).copied().unwrap_or(0)),
    };
    (StorageClass(words[0]), ty)
}

pub(super) fn is_descriptor(ty: Ty<'_>) -> bool {
    is!(ty.opcode, Opcode: TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR | TypeTensorARM)
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (cx, result) = (op.cx, op.result());
    let (class, ty) = content(cx, op.instruction);
    let is_typed = op.opcode == Opcode::Variable;
    let pointer = if is_typed { Opcode::TypePointer } else { Opcode::TypeUntypedPointerKHR };
    let fits = result.is(pointer) && result.storage() == Some(class);
    result.must(fits, format_args!("be an {pointer} into {class}"))?;
    let is_local = cx.outline.block_of(op.instruction).is_some();
    ensure!(
        is_local || class != StorageClass::Function,
        "a Function variable must be in a function"
    );
    ensure!(
        !is_local || class == StorageClass::Function,
        "a variable in a function cannot be {class}"
    );
    ensure!(
        !is!(class, StorageClass: Generic | PhysicalStorageBuffer),
        "a variable cannot be in {class}"
    );
    if !is_typed && op.words.len() < 2 {
        let is_needed = is!(class, StorageClass: Function | Private | Workgroup)
            || cx.is_vulkan && class != StorageClass::UniformConstant;
        ensure!(!is_needed, "an untyped variable in {class} needs a data type");
        return Ok(());
    } else if !is_typed {
        op.ty(1)?;
    }
    ensure!(!ty.is(Opcode::TypeVoid), "a variable cannot hold void");
    if let Some(initializer) = op.optional(if is_typed { 1 } else { 2 }) {
        let is_global = |it| is_variable(it) && cx.outline.block_of(it).is_none();
        let is_fixed = initializer.is_constant() || initializer.definition().is_some_and(is_global);
        initializer.must(is_fixed, "be a constant or a global variable")?;
        initializer.must_have_type(ty)?;
        ensure!(
            !is!(class, StorageClass: Input | PushConstant),
            "a variable in {class} cannot have an initializer"
        );
        if cx.is_vulkan && class == StorageClass::Workgroup {
            initializer.must(
                initializer.origin() == Opcode::ConstantNull,
                "be null in Workgroup (VUID 04734)",
            )?;
        } else if cx.is_vulkan {
            let is_allowed = is!(class, StorageClass: Output | Private | Function);
            ensure!(is_allowed, "a variable in {class} cannot have an initializer (VUID 04651)");
        }
    }
    held_types(op, class, ty)?;
    small_types(cx, class, ty)?;
    if cx.is_vulkan { vulkan(op, class, ty) } else { Ok(()) }
}

fn held_types(op: &Op<'_>, class: StorageClass, ty: Ty<'_>) -> Check {
    let cx = op.cx;
    let is_own = is!(class, StorageClass: Function | Private);
    let is_interface = is!(class, StorageClass: Input | Output);
    let is_built_in = cx.decorations.has(op.id(), Decoration::BuiltIn) || ty.holds(holds::BUILT_IN);
    let is_visible = is!(class, StorageClass: Uniform | StorageBuffer | PushConstant | UniformConstant
        | AtomicCounter | Image | ShaderRecordBufferKHR);
    let has_long_vectors = cx.has(Capability::LongVectorEXT);
    let banned = [
        (holds::BOOL, is_visible || is_interface && !is_built_in, "a boolean"),
        (holds::COOPERATIVE_MATRIX, !is_own, "a cooperative matrix"),
        (holds::VECTOR_BY_ID, !is_own && !has_long_vectors, "a cooperative vector"),
        (holds::LONG_VECTOR, is_interface && has_long_vectors, "a vector of more than four"),
        (holds::SUB_BYTE_FLOAT, !is_own, "a 4-bit or 6-bit float"),
        (holds::BFLOAT16 | holds::FLOAT8, is_interface && cx.is_vulkan, "bfloat16 or float8"),
    ];
    for (what, is_banned, name) in banned {
        ensure!(!is_banned || !ty.holds(what), "a variable in {class} cannot hold {name}");
    }
    if cx.restricts_pointers() && ty.holds(holds::LOGICAL_POINTER) {
        ensure!(is_own, "a variable in {class} cannot hold a logical pointer");
        let capability = match ty.storage() {
            Some(StorageClass::Workgroup) => Capability::VariablePointers,
            Some(StorageClass::StorageBuffer) | None => Capability::VariablePointersStorageBuffer,
            Some(other) => return Err(fault!("a variable cannot hold a pointer into {other}")),
        };
        cx.need(capability, "a variable that holds a pointer")?;
    }
    Ok(())
}

/// A type that the module may only store needs the capability of its storage class.
fn small_types(cx: &Context<'_>, class: StorageClass, ty: Ty<'_>) -> Check {
    use Capability as C;
    let is_buffer_block = || cx.decorations.has(ty.unarrayed().id, Decoration::BufferBlock);
    let stored = stored_only(cx);
    for (what, bits) in [(holds::INT8, 8), (holds::INT16 | holds::FLOAT16, 16)] {
        if !ty.holds(what & stored) {
            continue;
        }
        let [narrow, wide] = match class {
            StorageClass::StorageBuffer => {
                [C::StorageBuffer8BitAccess, C::StorageBuffer16BitAccess]
            }
            StorageClass::Uniform if is_buffer_block() => {
                [C::StorageBuffer8BitAccess, C::StorageBuffer16BitAccess]
            }
            StorageClass::Uniform => {
                [C::UniformAndStorageBuffer8BitAccess, C::UniformAndStorageBuffer16BitAccess]
            }
            StorageClass::PushConstant => [C::StoragePushConstant8, C::StoragePushConstant16],
            StorageClass::Input | StorageClass::Output => [C::Int8, C::StorageInputOutput16],
            StorageClass::Workgroup => [
                C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            _ => [C::Int8, if ty.holds(stored & holds::INT16) { C::Int16 } else { C::Float16 }],
        };
        cx.need(
            if bits == 8 { narrow } else { wide },
            format_args!("holding {bits}-bit numbers in {class}"),
        )?;
    }
    Ok(())
}

fn vulkan(op: &Op<'_>, class: StorageClass, ty: Ty<'_>) -> Check {
    let (cx, element) = (op.cx, ty.unarrayed());
    let [is_block, is_buffer_block] =
        [Decoration::Block, Decoration::BufferBlock].map(|it| cx.decorations.has(element.id, it));
    let is_untyped = op.opcode == Opcode::UntypedVariableKHR;
    let (holds, rule) = match class {
        StorageClass::UniformConstant => (
            is_descriptor(element) || is_untyped,
            "an image, a sampler or a tensor, or an array of them (VUID 04655)",
        ),
        StorageClass::Uniform => (
            is_block || is_buffer_block,
            "a Block or BufferBlock struct, or an array of them (VUID 06676)",
        ),
        StorageClass::StorageBuffer => {
            (is_block && !is_buffer_block, "a Block struct, or an array of them (VUID 06675)")
        }
        StorageClass::PushConstant => (is_block && !ty.is_array(), "a Block struct (VUID 06675)"),
        _ => (true, ""),
    };
    ensure!(holds, "a variable in {class} must hold {rule}, not {ty}");
    let is_bound = is!(class, StorageClass: StorageBuffer | Uniform | UniformConstant);
    if ty.is(Opcode::TypeRuntimeArray) {
        cx.need(Capability::RuntimeDescriptorArray, "a variable that is a runtime array")?;
        ensure!(is_bound, "a variable in {class} cannot be a runtime array (VUID 04680)");
    }
    let is_unsized = ty.is(Opcode::TypeStruct)
        && ty.part(ty.words.len().wrapping_sub(1)).is(Opcode::TypeRuntimeArray);
    ensure!(
        !is_unsized || is_bound,
        "a variable in {class} cannot hold a runtime array (VUID 04680)"
    );
    Ok(())
}

pub(super) fn check_counts(cx: &Context<'_>) -> Check {
    let (limits, mut globals, mut locals) = (cx.options.limits, 0, 0);
    for instruction in cx.module.instructions() {
        let (count, limit, kind) = match instruction.opcode() {
            Opcode::Function => {
                locals = 0;
                continue;
            }
            _ if !is_variable(instruction) => continue,
            _ if instruction.index() < cx.outline.globals => {
                (&mut globals, limits.global_variables, "global")
            }
            _ => (&mut locals, limits.local_variables, "local"),
        };
        *count += 1;
        if *count > limit {
            return Err(fault!("there are more than {limit} {kind} variables").at(instruction));
        }
    }
    Ok(())
}
