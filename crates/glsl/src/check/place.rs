//! Parts of things: members, elements and swizzles, of places and of values alike.

use smallvec::SmallVec;
use spirula_base::Result;
use spirula_ir::{Op, Operation, Size, Value};
use spirula_spirv::{Capability, StorageClass};

use super::lower::{Layout, round_up};
use super::resolve::Field;
use super::{Checker, Flags, Operand, Typed};
use crate::extension as ext;
use crate::syntax::{Flag, Name};
use crate::types::{RecordId, Scalar, Type};
use crate::unit::Span;

type Swizzle = SmallVec<[u32; 4]>;

/// A variable or a part of one.
#[derive(Clone)]
pub struct Place {
    /// Before any swizzle.
    pub ty: Type,
    pub base: Value,
    pub class: StorageClass,
    pub indices: SmallVec<[Value; 4]>,
    pub(super) layout: Option<Layout>,
    /// Two components or more.
    pub swizzle: Option<Swizzle>,
    pub flags: Flags,
    /// The bits that may be set in a physical address.
    pub address_bits: u32,
    /// The block that this is the open-ended array of.
    pub(super) owner: Option<RecordId>,
    pub declared: Option<Span>,
    /// Whether this array is to take its length from its indices.
    pub is_implicit: bool,
}

impl Place {
    pub fn new(ty: Type, base: Value, class: StorageClass) -> Self {
        let mut flags = Flags::default();
        if class == StorageClass::Workgroup {
            flags = flags.with(Flag::WorkgroupCoherent);
        }
        Self {
            ty,
            base,
            class,
            indices: SmallVec::new(),
            layout: None,
            swizzle: None,
            flags,
            address_bits: 0,
            owner: None,
            declared: None,
            is_implicit: false,
        }
    }

    pub fn swizzled_type(&self) -> Type {
        match (&self.swizzle, self.ty.scalar()) {
            (Some(swizzle), Some(scalar)) => Type::vector(scalar, swizzle.len() as u32),
            _ => self.ty,
        }
    }

    fn step(mut self, index: Value, ty: Type, offset_bits: u32) -> Self {
        self.indices.push(index);
        let address_bits = self.address_bits | offset_bits;
        Self { ty, swizzle: None, address_bits, owner: None, is_implicit: false, ..self }
    }
}

impl Checker<'_> {
    /// The type of an element, a column or a component, and how many there are if that is fixed.
    pub(super) fn element_of(&self, ty: Type) -> Option<(Type, Option<u32>)> {
        Some(match ty {
            Type::Array(element, count) => (self.parts[element], count.and_then(Size::fixed)),
            Type::Matrix { scalar, columns, rows } => (Type::vector(scalar, rows), Some(columns)),
            Type::Vector(scalar, count) | Type::CoopVector(scalar, count) => {
                (Type::Scalar(scalar), count.fixed())
            }
            Type::CoopMatrix(scalar, _) => (Type::Scalar(scalar), None),
            _ => return None,
        })
    }

    pub(super) fn member(&mut self, place: Place, record: RecordId, index: u32) -> Place {
        let field = &self.records[record].fields[index as usize];
        let &Field { name, ty, flags, row_major, is_implicit, .. } = field;
        let physical = place.layout.filter(|_| place.class == StorageClass::PhysicalStorageBuffer);
        let offset = physical.map_or(0, |layout| self.member_offset(record, layout, index));
        let mut place = place.step(self.constant(Scalar::INT, index.into()).value, ty, offset);
        place.layout = place.layout.map(|layout| layout.ordered(row_major));
        place.flags = place.flags.union(flags);
        if is_implicit {
            (place.declared, place.is_implicit) = (Some(name.span), true);
        } else if let Type::Array(_, None) = ty {
            place.owner = Some(record);
        }
        place
    }

    /// An element of a place that has elements and no swizzle.
    pub fn element(&mut self, place: Place, index: Typed) -> Place {
        let (ty, _) = self.element_of(place.ty).expect("the caller has checked for elements");
        let stride = match place.ty {
            _ if place.class != StorageClass::PhysicalStorageBuffer => 0,
            Type::Array(..) => {
                let part = self.lower_in(ty, place.layout);
                round_up(part.size, part.alignment) as u32
            }
            _ => ty.scalar().map_or(1, |scalar| u32::from(scalar.bits() / 8)),
        };
        // An access chain takes every index as signed.
        let index = match index.ty {
            Type::Scalar(scalar) if scalar.bits() < 32 => self.convert(index, Scalar::INT),
            _ => index,
        };
        place.step(index.value, ty, stride)
    }

    pub(super) fn component_place(&mut self, place: Place, component: u32) -> Place {
        let index = self.constant(Scalar::UINT, component.into());
        self.element(place, index)
    }

    pub(super) fn index(
        &mut self,
        base: Operand,
        index: Typed,
        spans: [Span; 2],
    ) -> Result<Operand> {
        if !index.ty.is_integer() {
            return Err(self.wrong_type(spans[1], "an integer", index.ty));
        }
        if let Type::Reference(_) = base.ty() {
            let reference = self.load(base, spans[0])?;
            return self.offset_reference(reference, index, Op::IAdd).map(Operand::Value);
        }
        let Some((element, count)) = self.element_of(base.ty()) else {
            return Err(self.wrong_type(spans[0], "an array, a vector or a matrix", base.ty()));
        };
        if index.ty.scalar().is_some_and(|scalar| scalar.bits() == 64) {
            self.unit.require(ext::INDEXING_64, "a 64-bit index", spans[1])?;
        }
        let known = self.known(index);
        if let Some(at) =
            known.filter(|&at| at < 0 || count.is_some_and(|count| at >= count.into()))
        {
            let message = format!("the index {at} is outside {}", self.describe(base.ty()));
            return Err(self.unit.error(spans[1], message));
        }
        let known = known.and_then(|at| u32::try_from(at).ok());
        let value = match base {
            Operand::Place(place) => {
                return self.index_place(place, index, known).map(Operand::Place);
            }
            base => self.load(base, spans[0])?,
        };
        Ok(match (known, value.ty) {
            (Some(at), Type::CoopMatrix(..)) => self.extract(value.value, at, element).into(),
            (Some(at), _) if count.is_some() => self.extract(value.value, at, element).into(),
            (_, Type::Vector(..)) => {
                self.op(Op::VectorExtractDynamic, element, &[value.value, index.value]).into()
            }
            _ => {
                let copy = self.spill(value);
                Operand::Place(self.element(copy, index))
            }
        })
    }

    /// Puts a value where it can be indexed. A table is set up once, rather than at each use.
    fn spill(&mut self, value: Typed) -> Place {
        let place = match (value.value, value.ty) {
            (Value::Constant(table), Type::Array(..)) => {
                if !self.tables.contains_key(&table) {
                    let name = self.table_names.get(&table).map_or("", |&name| self.text(name));
                    let (global, _) = self.global(name, StorageClass::Private, value.ty, None);
                    self.context.globals[global].initializer = Some(table);
                    self.tables.insert(table, global);
                }
                Place::new(value.ty, Value::Global(self.tables[&table]), StorageClass::Private)
            }
            _ => self.local(value.ty, Some(value.value), Vec::new()),
        };
        Place { flags: place.flags.with(Flag::Const), ..place }
    }

    fn index_place(&mut self, place: Place, mut index: Typed, known: Option<u32>) -> Result<Place> {
        let is_resource = place.indices.is_empty()
            && matches!(
                place.class,
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant
            );
        if let Some(declared) = place.declared.filter(|_| place.is_implicit) {
            if known.is_none() && !is_resource {
                return Err(
                    self.error("an array without a length can only be indexed by constants")
                );
            } else if known.is_none() {
                self.unit.require(
                    ext::NONUNIFORM,
                    "indexing an open-ended array of resources",
                    self.here,
                )?;
            }
            let length = self.found.implicit_sizes.entry(declared).or_default();
            *length = length.zip(known).map(|(length, at)| length.max(at.saturating_add(1)));
        }
        if is_resource && self.body.nonuniform.contains(&index.value) {
            self.need(match place.class {
                StorageClass::Uniform => Capability::UniformBufferArrayNonUniformIndexing,
                StorageClass::StorageBuffer => Capability::StorageBufferArrayNonUniformIndexing,
                _ => Capability::StorageTensorArrayNonUniformIndexingARM,
            });
        }
        if let Some(swizzle) = &place.swizzle {
            let components: Vec<_> =
                swizzle.iter().map(|&component| self.uint(component)).collect();
            let all = self.op(
                Op::CompositeConstruct,
                place.swizzled_type().with_scalar(Scalar::UINT),
                &components,
            );
            index = self.op(
                Op::VectorExtractDynamic,
                Type::Scalar(Scalar::UINT),
                &[all.value, index.value],
            );
        }
        Ok(self.element(place, index))
    }

    pub(super) fn field(&mut self, base: Operand, name: Name, span: Span) -> Result<Operand> {
        let (ty, text) = (base.ty(), self.text(name));
        let (Type::Record(id) | Type::Reference(id)) = ty else {
            return self.swizzle(base, name, span);
        };
        let Some(&index) = self.records[id].by_name.get(&name.symbol) else {
            let error =
                self.unit.error(name.span, format!("{} has no member `{text}`", self.describe(ty)));
            return Err(
                error.suggesting(text, self.records[id].fields.iter().map(|it| self.text(it.name)))
            );
        };
        let whole = match (base, self.records[id].block) {
            (Operand::Place(place), _) if ty == Type::Record(id) => place,
            (base, Some(block)) if ty == Type::Reference(id) => {
                let address = self.load(base, span)?.value;
                let place =
                    Place::new(Type::Record(id), address, StorageClass::PhysicalStorageBuffer);
                Place { layout: Some(block.layout), address_bits: block.alignment, ..place }
            }
            (base, _) => {
                let whole = self.load(base, span)?.value;
                return Ok(self
                    .extract(whole, index, self.records[id].fields[index as usize].ty)
                    .into());
            }
        };
        Ok(Operand::Place(self.member(whole, id, index)))
    }

    fn swizzle(&mut self, base: Operand, name: Name, span: Span) -> Result<Operand> {
        let (ty, text) = (base.ty(), self.text(name));
        let no_member = |this: &Self| {
            let error =
                this.unit.error(name.span, format!("{} has no member `{text}`", this.describe(ty)));
            if text == "length" { error.with_help("write `.length()`") } else { error }
        };
        let (scalar, count) = match ty {
            Type::Scalar(scalar) => (scalar, 1),
            Type::Vector(scalar, count) => (scalar, count.fixed().unwrap_or(4)),
            _ => return Err(no_member(self)),
        };
        let in_set = |set: &str| -> Option<Swizzle> {
            text.chars()
                .map(|letter| set.find(letter).map(|at| at as u32).filter(|&at| at < count))
                .collect()
        };
        let picks =
            ["xyzw", "rgba", "stpq"].into_iter().find_map(in_set).filter(|it| it.len() <= 4);
        let picks = picks.ok_or_else(|| no_member(self))?;
        let result = Type::vector(scalar, picks.len() as u32);
        Ok(match (base, &picks[..]) {
            (base, [_]) if ty.is_scalar() => base,
            (Operand::Place(mut place), _) if !ty.is_scalar() => {
                let earlier = |&at: &u32| place.swizzle.as_ref().map_or(at, |it| it[at as usize]);
                match picks.iter().map(earlier).collect::<Swizzle>() {
                    picks if picks.len() == 1 => place = self.component_place(place, picks[0]),
                    picks => place.swizzle = Some(picks),
                }
                Operand::Place(place)
            }
            (base, _) => {
                let whole = self.load(base, span)?;
                Operand::Value(match picks[..] {
                    _ if ty.is_scalar() => self.splat(whole, result),
                    [only] => self.extract(whole.value, only, Type::Scalar(scalar)),
                    _ => self.shuffle(whole.value, &picks, result),
                })
            }
        })
    }

    pub(super) fn shuffle(&mut self, vector: Value, picks: &[u32], ty: Type) -> Typed {
        self.operation(Operation::new(Op::VectorShuffle, &[vector, vector], picks), ty)
    }
}
