//! Pointers as numbers, copies, and the atomics that are special cases of others.

use spirula_base::Error;
use spirula_spirv::{MemoryAccess, StorageClass};

use super::composite::result;
use super::convert::{resize, resize_signed, retype};
use super::{Expr, Site};
use crate::{Layouts, Op, Scalar, Type, TypeId};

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
struct Access<'e> {
    mask: u32,
    alignment: Option<u32>,
    available: Option<Expr<'e>>,
    visible: Option<Expr<'e>>,
}

impl<'e> Access<'e> {
    fn read(
        literals: &mut impl Iterator<Item = u32>,
        scopes: &mut impl Iterator<Item = Expr<'e>>,
    ) -> Option<Self> {
        let mask = literals.next()?;
        let has = |bit| MemoryAccess(mask).contains(bit);
        let mut scope = |bit| has(bit).then(|| scopes.next()).flatten();
        Some(Self {
            mask,
            alignment: has(MemoryAccess::Aligned).then(|| literals.next()).flatten(),
            available: scope(MemoryAccess::MakePointerAvailable),
            visible: scope(MemoryAccess::MakePointerVisible),
        })
    }

    fn literals(self, without: MemoryAccess) -> Vec<u32> {
        let mask = Some(self.mask & !without.0).filter(|&mask| mask != 0);
        mask.into_iter().chain(self.alignment).collect()
    }
}

/// The first memory operand is the target's, and the source's too unless there is a second.
pub fn copy(site: Site) -> Option<Expr> {
    let [target, source] = site.arguments();
    let mut literals = site.operation.literals.iter().copied();
    let mut scopes = site.all_arguments().into_iter().skip(2);
    let write = Access::read(&mut literals, &mut scopes).unwrap_or_default();
    let read = Access::read(&mut literals, &mut scopes).unwrap_or(write);
    let arguments: Vec<_> = [source].into_iter().chain(read.visible).collect();
    let literals = read.literals(MemoryAccess::MakePointerAvailable);
    let value = site.emit(Op::Load, pointee(source).1, &arguments, &literals);
    let arguments: Vec<_> = [target, value].into_iter().chain(write.available).collect();
    site.effect(Op::Store, &arguments, &write.literals(MemoryAccess::MakePointerVisible));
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
