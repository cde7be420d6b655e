//! Variables, access chains, casts, loads and stores, in terms of byte addresses.

use spirula_base::Result;
use spirula_ir::expand::convert::resize_signed;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Op, OpaqueOperand, Operation, Scalar, Type, TypeId};
use spirula_spirv::{MemoryAccess, MemorySemantics, Opcode, StorageClass};

use super::matrices::{self, matrix_element};
use crate::Lowering;
use crate::emit::opaque;
use crate::layout::Layout;
use crate::memory::access::Manner;
use crate::memory::{
    Memory, SPACE_SHIFT, Space, constant_pointer, step, step_by, to_integer, to_pointer,
};
use crate::operands::{Instance, conform, shape};

/// A new private memory, whose life starts here.
pub fn variable<'e>(
    lowering: &mut Lowering,
    site: Site<'e>,
    (name, ty): (Option<String>, TypeId),
    initial: Option<Expr<'e>>,
) -> Result<Expr<'e>> {
    let memory = Memory::new(site, Space::Private, name, Some(ty), lowering.layout.size(ty));
    let pointer = lowering.memories.add(site, memory)?;
    opaque(site, Opcode::Variable, vec![OpaqueOperand::Value(pointer.value)], None);
    if let Some(initial) = initial {
        lowering.layout.store(pointer, conform(initial, ty)?, Manner::default());
    }
    Ok(pointer)
}

pub fn is_chain(opcode: Opcode) -> bool {
    steps_first(opcode)
        || matches!(
            opcode,
            Opcode::AccessChain
                | Opcode::InBoundsAccessChain
                | Opcode::UntypedAccessChainKHR
                | Opcode::UntypedInBoundsAccessChainKHR
        )
}

fn steps_first(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::PtrAccessChain
            | Opcode::InBoundsPtrAccessChain
            | Opcode::UntypedPtrAccessChainKHR
            | Opcode::UntypedInBoundsPtrAccessChainKHR
    )
}

pub fn chain<'e>(layout: &Layout, opcode: Opcode, it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (site, mut ty) = (it.site, it.pointee()?);
    let mut positions = (0..it.operands.len()).filter(|&position| it.value(position).is_ok());
    let mut pointer = it.pointer(positions.next().unwrap_or(0))?;
    let over = |pointer, index, ty| step(pointer, scaled(index, layout.size(ty)));
    if steps_first(opcode) {
        pointer = over(pointer, it.integer(positions.next().unwrap_or(1))?, ty);
    }
    for position in positions {
        let (index, whole) = (it.integer(position)?, site.types()[ty].clone());
        let no_part = || it.needs("an index of a part", position);
        (pointer, ty) = match whole {
            Type::Struct(_) => {
                let member = index.known().and_then(|bits| u32::try_from(bits).ok());
                let part = member.and_then(|member| layout.part(&site.types(), ty, member));
                part.map(|part| (step_by(pointer, part.offset), part.ty)).ok_or_else(no_part)?
            }
            Type::Opaque(_) => {
                let element = matrix_element(site, ty).ok_or_else(no_part)?;
                (matrices::element(pointer, index, ty), element)
            }
            _ => {
                let element = site.types().part(ty, 0).ok_or_else(no_part)?;
                (over(pointer, index, element), element)
            }
        };
    }
    Ok(pointer)
}

/// A signed index times a size, in 64 bits.
pub fn scaled(index: Expr, size: u64) -> Expr {
    let index = resize_signed(index, Scalar::I64);
    if size == 1 { index } else { index * size }
}

/// The memory operands, of which the mask is at `position`.
pub fn manner(it: Instance, position: usize) -> Manner {
    let mask = MemoryAccess(it.literal(position).unwrap_or(0));
    let alignment = it
        .literal(position + 1)
        .filter(|it| mask.contains(MemoryAccess::Aligned) && it.is_power_of_two());
    Manner {
        alignment: alignment.unwrap_or(0),
        is_promised: alignment.is_some(),
        is_volatile: mask.contains(MemoryAccess::Volatile),
        is_padding: false,
    }
}

/// Leaves an opaque `OpCopyMemorySized` whose one literal is the alignment of both sides.
pub fn copy_sized(it: Instance) -> Result<()> {
    let target = manner(it, 3);
    let second = 4 + usize::from(target.is_promised);
    let source = it.literal(second).map_or(target, |_| manner(it, second));
    let values =
        [it.pointer(0)?, it.pointer(1)?, it.integer(2)?].map(|it| OpaqueOperand::Value(it.value));
    let alignment = OpaqueOperand::Literal(target.alignment.min(source.alignment).max(1));
    opaque(it.site, Opcode::CopyMemorySized, values.into_iter().chain([alignment]).collect(), None);
    Ok(())
}

pub fn difference<'e>(layout: &Layout, it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let bytes = to_integer(it.pointer(0)?) - to_integer(it.pointer(1)?);
    let size = it.named_type().map_or(1, |ty| layout.size(ty).max(1));
    Ok(resize_signed(bytes.binary(Op::SDiv, size), it.result_integer()?))
}

pub fn is_in(pointer: Expr, class: StorageClass) -> Expr {
    let tag = to_integer(pointer) >> SPACE_SHIFT;
    match class {
        StorageClass::Function => tag.equals(Space::Private.tag()),
        StorageClass::Workgroup => tag.equals(Space::Local.tag()),
        _ => tag.le(Space::Global.tag()),
    }
}

/// The pointer if it is of a class, and else null.
pub fn explicit_cast<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (pointer, class) = (it.pointer(0)?, StorageClass(it.literal(1).unwrap_or(0)));
    Ok(constant_pointer(it.site, 0).unless(is_in(pointer, class), pointer))
}

/// The fence that orders the memory of a generic pointer.
pub fn semantics(pointer: Expr) -> Expr {
    let global = pointer.site.u32(MemorySemantics::CrossWorkgroupMemory.0);
    global.unless(is_in(pointer, StorageClass::Workgroup), MemorySemantics::WorkgroupMemory.0)
}

/// A `Bitcast` to or from a pointer.
pub fn bitcast<'e>(site: Site<'e>, cast: &Operation) -> Option<Expr<'e>> {
    let (x, ty) = (site.expr(cast.arguments[0]), site.result());
    let as_type = |x, ty| site.emit(Op::Bitcast, ty, &[x], &[]);
    match (shape(site, x.ty()), shape(site, ty)) {
        (None, None) => Some(x),
        (None, Some((Scalar::I64, _))) => Some(to_integer(x)),
        (None, Some(_)) => Some(as_type(to_integer(x), ty)),
        (Some((Scalar::I64, _)), None) => Some(to_pointer(x)),
        (Some(_), None) => Some(to_pointer(as_type(x, site.vector_type(Scalar::I64, 1)))),
        (Some(_), Some(_)) => None,
    }
}
