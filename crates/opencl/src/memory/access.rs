//! Loads and stores of one leaf, which wait as opaque instructions until their memory is known.

use spirula_ir::expand::composite::construct;
use spirula_ir::expand::convert::{recast, resize, retype};
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Context, Instruction, Kind, Locals, OpaqueOperand, Scalar, Type, TypeId, Value};
use spirula_spirv::Opcode;

use super::{step_by, to_integer, to_pointer};
use crate::emit::opaque;
use crate::layout::Layout;

/// What is known of an access, apart from its pointer and its type.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// Of the address, or 0 for that of the type.
    pub alignment: u32,
    /// Whether the kernel has stated that alignment for just this address.
    pub is_promised: bool,
    pub is_volatile: bool,
    /// Whether the bytes may well have no value.
    pub is_padding: bool,
}

pub struct Access {
    pub pointer: Value,
    /// What a store writes.
    pub value: Option<Value>,
    pub ty: TypeId,
    pub manner: Manner,
}

impl Access {
    pub fn of(context: &Context, locals: &Locals, instruction: &Instruction) -> Option<Self> {
        use OpaqueOperand::{Literal, Value};
        let Kind::Opaque(opaque) = &instruction.kind else { return None };
        let (pointer, value, alignment, flags) = match (opaque.opcode, &opaque.operands[..]) {
            (Opcode::Load, &[Value(pointer), Literal(a), Literal(b)]) => (pointer, None, a, b),
            (Opcode::Store, &[Value(pointer), Value(value), Literal(a), Literal(b)]) => {
                (pointer, Some(value), a, b)
            }
            _ => return None,
        };
        let [is_promised, is_volatile, is_padding] = [1, 2, 4].map(|bit| flags & bit != 0);
        let stored = value.map(|value| locals.type_of(context, value));
        let ty = stored.unwrap_or_else(|| locals.types[instruction.results[0]]);
        Some(Self {
            pointer,
            value,
            ty,
            manner: Manner { alignment, is_promised, is_volatile, is_padding },
        })
    }

    pub fn at(site: Site, instruction: &Instruction) -> Option<Self> {
        let builder = site.builder();
        Self::of(builder.context, builder.locals, instruction)
    }
}

impl Manner {
    pub fn aligned(alignment: u64) -> Self {
        Self { alignment: alignment.min(1 << 31) as u32, ..Self::default() }
    }

    /// That of the bytes `offset` further on.
    pub fn after(self, offset: u64) -> Self {
        match offset {
            0 => self,
            _ => {
                let alignment = self.alignment.min(1 << offset.trailing_zeros().min(31));
                Self { alignment, is_promised: false, ..self }
            }
        }
    }

    fn literals(self) -> [OpaqueOperand; 2] {
        let flags = [self.is_padding, self.is_volatile, self.is_promised];
        let flags = flags.into_iter().fold(0, |bits, flag| bits << 1 | u32::from(flag));
        [self.alignment, flags].map(OpaqueOperand::Literal)
    }

    /// Loads a leaf. A boolean is a byte.
    pub fn load(self, pointer: Expr, ty: TypeId) -> Expr {
        let site = pointer.site;
        if site.types()[ty] == Type::Bool {
            return !self.load(pointer, site.vector_type(Scalar::I8, 1)).equals(0);
        }
        let operands = [OpaqueOperand::Value(pointer.value)].into_iter().chain(self.literals());
        opaque(site, Opcode::Load, operands.collect(), Some(ty)).expect("it has a result")
    }

    pub fn store<'e>(self, pointer: Expr<'e>, value: Expr<'e>) {
        let (site, ty) = (pointer.site, value.ty());
        if site.types()[ty] == Type::Bool {
            return self.store(pointer, to_bits(value));
        }
        let values = [pointer, value].map(|it| OpaqueOperand::Value(it.value));
        opaque(site, Opcode::Store, values.into_iter().chain(self.literals()).collect(), None);
    }
}

impl Layout {
    /// Loads a value of any type.
    pub fn load<'e>(&self, pointer: Expr<'e>, ty: TypeId, manner: Manner) -> Expr<'e> {
        let site = pointer.site;
        if site.types().part_count(ty).is_none() {
            return manner.load(pointer, ty);
        }
        let parts = self.parts(site, ty, manner).into_iter();
        construct(
            site,
            ty,
            parts.map(|(at, ty, manner)| self.load(step_by(pointer, at), ty, manner)),
        )
    }

    pub fn store<'e>(&self, pointer: Expr<'e>, value: Expr<'e>, manner: Manner) {
        let (site, ty) = (pointer.site, value.ty());
        if site.types().part_count(ty).is_none() {
            return manner.store(pointer, value);
        }
        for ((offset, _, manner), index) in self.parts(site, ty, manner).into_iter().zip(0..) {
            self.store(step_by(pointer, offset), value.part(index), manner);
        }
    }

    fn parts(&self, site: Site, whole: TypeId, manner: Manner) -> Vec<(u64, TypeId, Manner)> {
        let natural = Manner::aligned(self.alignment(whole)).alignment;
        let manner =
            if manner.alignment == 0 { Manner { alignment: natural, ..manner } } else { manner };
        let indices = 0..site.part_types(whole).len() as u32;
        let parts = indices.filter_map(|index| self.part(&site.types(), whole, index));
        parts.map(|part| (part.offset, part.ty, manner.after(part.offset))).collect()
    }
}

/// A scalar or a pointer as the integer that memory holds.
pub fn to_bits(value: Expr) -> Expr {
    let (site, ty) = (value.site, value.ty());
    let (stored, is_pointer) = (value.scalar().stored(), site.types().pointee(ty).is_some());
    match value.scalar() {
        _ if is_pointer => to_integer(value),
        Scalar::Bool => site.constant(site.vector_type(stored, 1), 0).unless(value, 1),
        _ => recast(value, stored).bits(),
    }
}

/// The scalar or pointer of type `ty` that the low bytes of an integer stand for.
pub fn from_bits(bits: Expr, ty: TypeId) -> Expr {
    let (scalar, is_pointer) = (bits.site.scalar_of(ty), bits.site.types().pointee(ty).is_some());
    let bits = resize(bits, scalar.stored());
    match scalar {
        _ if is_pointer => to_pointer(bits),
        Scalar::Bool => !bits.equals(0),
        _ => retype(recast(bits, scalar), ty),
    }
}

/// The same bytes as another leaf of their size.
pub fn reinterpret(value: Expr, ty: TypeId) -> Expr {
    if value.ty() == ty { value } else { from_bits(to_bits(value), ty) }
}

/// The bytes of a leaf from `start` on, as another leaf.
pub fn piece(whole: Expr, start: u64, ty: TypeId) -> Expr {
    if start == 0 { reinterpret(whole, ty) } else { from_bits(to_bits(whole) >> (8 * start), ty) }
}

/// The leaf of type `ty` that has each of `pieces` at its byte.
pub fn assemble<'e>(pieces: &[(u64, Expr<'e>)], ty: TypeId) -> Expr<'e> {
    if let [(_, only)] = *pieces {
        return reinterpret(only, ty);
    }
    let stored = pieces[0].1.site.scalar_of(ty).stored();
    let shifted =
        pieces.iter().map(|&(start, piece)| resize(to_bits(piece), stored) << (8 * start));
    from_bits(shifted.reduce(|low, high| low | high).expect("a leaf has bytes"), ty)
}
