//! Pointers as numbers, copies, and the atomics that are special cases of others.

use spirula_base::Error;
use spirula_spirv::{MemoryAccess, StorageClass};

use super::composite::result;
use super::convert::{resize, resize_signed, retype};
use super::{Expr, Site};
use crate::{Layouts, Op, OpaqueOperand, Scalar, Type, TypeId};

pub fn pointee(pointer: Expr) -> (StorageClass, TypeId) {
    let ty = pointer.ty();
    pointer.site.types().pointee(ty).expect("the signature has a pointer here")
}

/// Emits `op` with the arguments and the result type of the operation.
pub fn same_as(site: Site, op: Op) -> Expr {
    site.emit(op, site.result(), &site.all_arguments(), &[])
}

/// How many elements lie from `b` up to `a`.
pub fn difference<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let mut bytes = a.bits() - b.bits();
    if pointee(a).0 != StorageClass::PhysicalStorageBuffer {
        bytes = resize_signed(resize(bytes, Scalar::I32), Scalar::I64);
    }
    resize_signed(bytes.binary(Op::SDiv, stride(a)), a.site.result_scalar())
}

/// The pointer's own stride, or else that of an array of what it points to.
fn stride(pointer: Expr) -> u64 {
    let (ty, element) = (pointer.ty(), pointee(pointer).1);
    let mut types = pointer.site.types();
    let stride = if let Type::Pointer { stride, .. } = types[ty] { stride } else { None };
    let array = types.intern(Type::Array { element, count: None, stride });
    Layouts::new(&types).element(array.into()).0
}

/// One memory operand: a mask, and what its bits call for.
#[derive(Clone, Copy, Default)]
pub struct Access<'e> {
    /// The bits that call for nothing.
    pub flags: u32,
    pub alignment: Option<u32>,
    pub available: Option<Expr<'e>>,
    pub visible: Option<Expr<'e>>,
}

impl<'e> Access<'e> {
    pub(crate) const WITH_OPERANDS: [MemoryAccess; 3] = [
        MemoryAccess::Aligned,
        MemoryAccess::MakePointerAvailable,
        MemoryAccess::MakePointerVisible,
    ];

    pub fn read(
        literals: &mut impl Iterator<Item = u32>,
        scopes: &mut impl Iterator<Item = Expr<'e>>,
    ) -> Option<Self> {
        let mask = literals.next()?;
        let [aligned, available, visible] =
            Self::WITH_OPERANDS.map(|bit| MemoryAccess(mask).contains(bit));
        Some(Self {
            flags: Self::WITH_OPERANDS.into_iter().fold(mask, |mask, bit| mask & !bit.0),
            alignment: aligned.then(|| literals.next()).flatten(),
            available: available.then(|| scopes.next()).flatten(),
            visible: visible.then(|| scopes.next()).flatten(),
        })
    }

    /// The one at the start of an opaque instruction's last operands.
    pub fn among(site: Site<'e>, operands: &[OpaqueOperand]) -> Self {
        let mut literals = operands.iter().filter_map(|operand| match *operand {
            OpaqueOperand::Literal(word) => Some(word),
            _ => None,
        });
        let mut scopes = operands.iter().filter_map(|operand| match *operand {
            OpaqueOperand::Value(value) => Some(site.expr(value)),
            _ => None,
        });
        Self::read(&mut literals, &mut scopes).unwrap_or_default()
    }

    /// As Vulkan's memory model spells an access that barriers of at least this scope order.
    pub fn coherent(self, scope: Expr<'e>) -> Self {
        let [available, visible] = [self.available, self.visible].map(|it| it.or(Some(scope)));
        Self { flags: self.flags | MemoryAccess::NonPrivatePointer.0, available, visible, ..self }
    }

    /// The literals, and the scope. An access through a physical pointer has to promise an alignment.
    pub fn operands(self, pointer: Expr, writes: bool) -> (Vec<u32>, Option<Expr<'e>>) {
        let is_physical = pointee(pointer).0 == StorageClass::PhysicalStorageBuffer;
        let alignment = self.alignment.or(is_physical.then_some(1));
        let [available, visible] =
            [self.available.filter(|_| writes), self.visible.filter(|_| !writes)];
        let given = [alignment.is_some(), available.is_some(), visible.is_some()];
        let bits = Self::WITH_OPERANDS.into_iter().zip(given).filter(|&(_, is_given)| is_given);
        let mask = Some(bits.fold(self.flags, |mask, (bit, _)| mask | bit.0));
        (
            mask.filter(|&mask| mask != 0).into_iter().chain(alignment).collect(),
            available.or(visible),
        )
    }

    pub fn load(self, pointer: Expr<'e>) -> Expr<'e> {
        let (literals, scope) = self.operands(pointer, false);
        let arguments: Vec<_> = [pointer].into_iter().chain(scope).collect();
        pointer.site.emit(Op::Load, pointee(pointer).1, &arguments, &literals)
    }

    pub fn store(self, pointer: Expr<'e>, value: Expr<'e>) {
        let ((literals, scope), value) =
            (self.operands(pointer, true), retype(value, pointee(pointer).1));
        let arguments: Vec<_> = [pointer, value].into_iter().chain(scope).collect();
        pointer.site.effect(Op::Store, &arguments, &literals);
    }
}

/// The first memory operand is the target's, and the source's too unless there is a second.
pub fn copy(site: Site) -> Option<Expr> {
    let [target, source] = site.arguments();
    let mut literals = site.operation.literals.iter().copied();
    let mut scopes = site.all_arguments().into_iter().skip(2);
    let write = Access::read(&mut literals, &mut scopes).unwrap_or_default();
    let read = Access::read(&mut literals, &mut scopes).unwrap_or(write);
    write.store(target, read.load(source));
    None
}

/// Gives the first of two results, and stores the second.
pub fn store_second<'e>(pointer: Expr<'e>, (first, second): (Expr<'e>, Expr<'e>)) -> Expr<'e> {
    pointer.site.effect(Op::Store, &[pointer, retype(second, pointee(pointer).1)], &[]);
    first
}

/// An atomic `op` with 1 as its value.
pub fn atomic_step(site: Site, op: Op) -> Expr {
    let [pointer, scope, order] = site.arguments();
    site.emit(op, site.result(), &[pointer, scope, order, site.constant(site.result(), 1)], &[])
}

/// An atomic on a vector, in which only each component is atomic.
pub fn atomic_components(site: Site) -> Option<Expr> {
    let [pointer, scope, order, vector] = site.arguments();
    if !vector.is_vector() {
        return None;
    } else if vector.scalar() != Scalar::F16 {
        site.refuse(Error::invalid("only a vector of f16 can be the value of an atomic"));
    }
    let components = vector.parts().into_iter().zip(0..).map(|(value, index)| {
        let (class, ty) = (pointee(pointer).0, value.ty());
        let pointer_type = site.types().pointer(class, ty);
        let place = site.emit(Op::AccessChain, pointer_type, &[pointer, site.u32(index)], &[]);
        site.emit(site.operation.op, ty, &[place, scope, order, value], &[])
    });
    Some(result(site, components))
}

/// A hint, which has no meaning of its own.
pub fn nothing(_: Site) -> Option<Expr> {
    None
}
