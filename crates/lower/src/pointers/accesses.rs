//! Spells an access to a place with the elements of a [view](super::views).

use spirula_ir::expand::composite::construct;
use spirula_ir::expand::convert::{join, recast, resize, retype, split};
use spirula_ir::expand::memory::Access;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Kind, Layouts, Op, Opaque, OpaqueOperand, Placed, Scalar, Type, TypeId, Values};
use spirula_passes::rewrite::{gives, reissue};
use spirula_spirv::grammar::Class;
use spirula_spirv::{Opcode, Scope};

use super::trace::{Offset, Place, Root};
use super::views::Views;

pub struct Accessor<'a, 'e> {
    pub site: Site<'e>,
    pub views: &'a mut Views,
    pub layouts: &'a Layouts<'a>,
    pub place: &'a Place,
    pub has_vulkan_model: bool,
}

/// A scalar as the integer of its size in memory.
fn stored(x: Expr) -> Expr {
    match x.scalar() {
        Scalar::Bool => x.site.constant(x.site.vector_type(Scalar::I8, 1), 0).unless(x, 1),
        scalar if x.is_float() => recast(x, scalar.stored()),
        _ => x.bits(),
    }
}

fn from_stored(bits: Expr, ty: TypeId) -> Expr {
    match bits.site.scalar_of(ty) {
        Scalar::Bool => bits.gt(0),
        scalar => retype(recast(resize(bits, scalar.stored()), scalar), ty),
    }
}

impl<'e> Accessor<'_, 'e> {
    /// The site's operation. It gives `None` for one that cannot be spelt.
    pub fn operation(&mut self) -> Option<Values> {
        let (site, Place { offset, placed, is_cast, .. }) = (self.site, self.place);
        let arguments = site.all_arguments();
        match site.operation.op {
            Op::Load => gives(self.load(offset, *placed, self.access(&arguments[1..]))),
            Op::Store => {
                self.store(offset, *placed, self.access(&arguments[2..]), arguments[1]);
                gives(None)
            }
            Op::AtomicFAddEXT if *is_cast => self.add_float(arguments[3]),
            op if op.class() == Some(Class::Atomic) => self.atomic(&arguments),
            _ => None,
        }
    }

    /// The load or the store of a matrix that the device has.
    pub fn matrix(&mut self, opaque: &Opaque) -> Option<Values> {
        let stride = match opaque.opcode {
            Opcode::CooperativeMatrixLoadKHR => 2,
            Opcode::CooperativeMatrixStoreKHR => 3,
            _ => return None,
        };
        let (site, Place { root, offset, placed, .. }) = (self.site, self.place);
        let (unit, mut opaque) = (self.unit(placed.ty), opaque.clone());
        opaque.operands[0] =
            OpaqueOperand::Value(self.views.pointer(site, *root, offset, unit).value);
        if let Some(OpaqueOperand::Value(stride)) = opaque.operands.get_mut(stride) {
            let in_pointee = self.layouts.size(*placed) as u32 / site.scalar_of(unit).bytes();
            *stride = site.expr(*stride).times(in_pointee).value;
        }
        Some(site.builder().add(Kind::Opaque(opaque), site.result.as_slice()))
    }

    fn unit(&self, wanted: TypeId) -> TypeId {
        self.views.unit(self.site.builder().context, self.place.root, wanted)
    }

    fn access(&self, scopes: &[Expr<'e>]) -> Access<'e> {
        let literals = &mut self.site.operation.literals.iter().copied();
        let access = Access::read(literals, &mut scopes.iter().copied()).unwrap_or_default();
        let is_shared = matches!(self.place.root, Root::Variable(global, _) if self.views.flat.contains_key(&global));
        match is_shared && self.place.is_cast && self.has_vulkan_model {
            true => access.coherent(self.site.u32(Scope::Workgroup.0)),
            false => access,
        }
    }

    /// The pointers to the units that hold a scalar, how to access them, and their size.
    fn units(
        &mut self,
        offset: &Offset,
        ty: TypeId,
        access: Access<'e>,
    ) -> (Vec<Expr<'e>>, Access<'e>, u32) {
        let (site, root, unit) = (self.site, self.place.root, self.unit(ty));
        let size = site.scalar_of(unit).bytes();
        let starts = (0..site.scalar_of(ty).bytes()).step_by(size as usize);
        let pointers =
            starts.map(|start| self.views.pointer(site, root, &offset.plus(start.into()), unit));
        let alignment = matches!(root, Root::Address(_)).then_some(size);
        (pointers.collect(), Access { alignment, ..access }, size)
    }

    /// The parts of a composite, or `None` for a scalar.
    fn parts(&self, offset: &Offset, placed: Placed) -> Option<Vec<(Offset, Placed)>> {
        let parts =
            (0..self.site.types().part_count(placed.ty)?).map(|it| self.layouts.part(placed, it));
        Some(parts.map(|(bytes, part)| (offset.plus(bytes), part)).collect())
    }

    fn load(&mut self, offset: &Offset, placed: Placed, access: Access<'e>) -> Expr<'e> {
        let (site, ty) = (self.site, placed.ty);
        if let Some(parts) = self.parts(offset, placed) {
            return construct(
                site,
                ty,
                parts.iter().map(|(at, part)| self.load(at, *part, access)),
            );
        }
        let ((pointers, access, size), wanted) =
            (self.units(offset, ty, access), site.scalar_of(ty).stored());
        match Vec::from_iter(pointers.into_iter().map(|pointer| access.load(pointer)))[..] {
            [only] if only.ty() == ty => only,
            [wider] if size > wanted.bytes() => {
                from_stored(stored(wider) >> offset.bits_into(site, size), ty)
            }
            ref units => from_stored(
                join(&Vec::from_iter(units.iter().copied().map(stored)), 8 * size, wanted),
                ty,
            ),
        }
    }

    fn store(&mut self, offset: &Offset, placed: Placed, access: Access<'e>, value: Expr<'e>) {
        if let Some(parts) = self.parts(offset, placed) {
            return parts
                .iter()
                .zip(value.parts())
                .for_each(|((at, part), value)| self.store(at, *part, access, value));
        }
        let ((pointers, access, size), unit) =
            (self.units(offset, placed.ty, access), self.unit(placed.ty));
        if unit == placed.ty {
            return access.store(pointers[0], value);
        }
        for (pointer, bits) in pointers.into_iter().zip(split(stored(value), 8 * size)) {
            access.store(pointer, from_stored(bits, unit));
        }
    }

    fn atomic(&mut self, arguments: &[Expr<'e>]) -> Option<Values> {
        let (site, Place { root, offset, placed, .. }) = (self.site, self.place);
        let unit = self.unit(placed.ty);
        let is_scalar = !matches!(site.types()[unit], Type::Vector { .. });
        (is_scalar && site.scalar_of(unit) == site.scalar_of(placed.ty)).then_some(())?;
        let first_value = if site.operation.op == Op::AtomicCompareExchange { 4 } else { 3 };
        let mut arguments = arguments.to_vec();
        arguments[0] = self.views.pointer(site, *root, offset, unit);
        arguments.iter_mut().skip(first_value).for_each(|value| *value = retype(*value, unit));
        gives(
            reissue(site, &arguments, site.result.map(|_| unit)).map(|old| retype(old, placed.ty)),
        )
    }

    /// Few devices add floats atomically, so this swaps the word that holds one until it succeeds.
    /// It is for cooperative vectors, which have no use for the old value.
    fn add_float(&mut self, addend: Expr<'e>) -> Option<Values> {
        let (site, Place { root, offset, .. }) = (self.site, self.place);
        let word = Scalar::Int(addend.width().max(32) as u8);
        let ty = site.vector_type(word, 1);
        (self.unit(ty) == ty).then_some(())?;
        let (pointer, shift) =
            (self.views.pointer(site, *root, offset, ty), offset.bits_into(site, word.bytes()));
        let scope =
            site.u32(if self.has_vulkan_model { Scope::QueueFamily.0 } else { Scope::Device.0 });
        let relaxed = site.u32(0);
        site.until(|| {
            let old = site.emit(Op::AtomicLoad, ty, &[pointer, scope, relaxed], &[]);
            let sum = from_stored(old >> shift, addend.ty()) + addend;
            let others = old & !(old.literal(addend.scalar().mask()) << shift);
            let new = others | (resize(sum.bits(), word) << shift);
            site.emit(
                Op::AtomicCompareExchange,
                ty,
                &[pointer, scope, relaxed, relaxed, new, old],
                &[],
            )
            .equals(old)
        });
        gives(site.null(addend.ty()))
    }
}
