//! Loads and stores.

use smallvec::SmallVec;
use spirula_base::Result;
use spirula_ir::{self as ir, Decorated, Op, OpaqueOperand, Operation, Size, Value, limits};
use spirula_spirv::{Decoration, MemoryAccess, StorageClass};

use super::lower::Layout;
use super::{Checker, Operand, Place, Typed, ids};
use crate::syntax::Flag;
use crate::types::{Scalar, Type};
use crate::unit::Span;

/// SPIR-V's memory operands: a mask and perhaps an alignment, and then perhaps a scope.
pub struct Access(SmallVec<[u32; 2]>, Option<Value>);

impl Access {
    pub fn operands(self) -> Vec<OpaqueOperand> {
        self.0.into_iter().map(OpaqueOperand::Literal).chain(ids(self.1.as_slice())).collect()
    }

    fn operation(self, op: Op, arguments: &[Value]) -> Operation {
        let literals = if self.0[0] == 0 { &[] } else { &self.0[..] };
        let mut operation = Operation::new(op, arguments, literals);
        operation.arguments.extend(self.1);
        operation
    }
}

impl Checker<'_> {
    pub fn pointer(&mut self, place: &Place) -> Value {
        if place.indices.is_empty() {
            return place.base;
        }
        let contents = self.lower_in(place.ty, place.layout).id;
        let mut chain = Operation::new(Op::AccessChain, &[place.base], &[]);
        chain.arguments.extend_from_slice(&place.indices);
        let ty = self.context.types.pointer(place.class, contents);
        self.compute(chain, ty)
    }

    pub fn access(&mut self, place: &Place, writes: bool) -> Access {
        let (flags, mut mask) = (place.flags, MemoryAccess::None);
        let is_shared = !matches!(place.class, StorageClass::Function | StorageClass::Private);
        let has_model =
            self.has_vulkan_model() && is_shared && !matches!(place.ty, Type::Tensor(..));
        let scope = flags.coherence().filter(|_| has_model);
        let is_physical = place.class == StorageClass::PhysicalStorageBuffer;
        let publishes = if writes {
            MemoryAccess::MakePointerAvailable
        } else {
            MemoryAccess::MakePointerVisible
        };
        for (bit, applies) in [
            (MemoryAccess::Volatile, flags.has(Flag::Volatile) && (has_model || is_physical)),
            (MemoryAccess::Aligned, is_physical),
            (MemoryAccess::Nontemporal, flags.has(Flag::NonTemporal)),
            (publishes, scope.is_some()),
            (
                MemoryAccess::NonPrivatePointer,
                scope.is_some() || has_model && flags.has(Flag::NonPrivate),
            ),
        ] {
            mask = if applies { mask | bit } else { mask };
        }
        let mut literals = SmallVec::from_slice(&[mask.0]);
        if is_physical {
            let scalar = Some(Layout { packing: super::lower::Packing::Scalar, row_major: false });
            let widest = match place.ty {
                Type::Record(id) if self.records[id].block.is_some() => 1,
                ty => self.lower_in(ty, scalar).alignment as u32,
            };
            literals.push(widest.max(1 << place.address_bits.trailing_zeros()));
        }
        Access(literals, scope.map(|scope| self.uint(scope.0)))
    }

    /// The value of any operand that has one.
    pub fn load(&mut self, operand: Operand, span: Span) -> Result<Typed> {
        let problem = match operand {
            Operand::Value(value) if value.ty != Type::Void => return Ok(value),
            Operand::Place(place) => {
                return self.check_readable(&place, span).and_then(|()| self.read(&place));
            }
            Operand::Value(_) => "this has no value",
            Operand::Function(_) => "expected a value, found a function",
            Operand::String(_) => "expected a value, found a string",
        };
        Err(self.unit.error(span, problem))
    }

    pub fn read(&mut self, place: &Place) -> Result<Typed> {
        self.check_whole(place.ty)?;
        let (pointer, contents) = (self.pointer(place), self.lower_in(place.ty, place.layout).id);
        let mut load = self.access(place, false).operation(Op::Load, &[pointer]);
        let is_nonuniform =
            place.flags.has(Flag::NonUniform) && !self.body.nonuniform.contains(&pointer);
        if is_nonuniform {
            load.decorations
                .push(Decorated { decoration: Decoration::NonUniform, literals: Vec::new() });
        }
        let value = self.compute(load, contents);
        self.body.nonuniform.extend(is_nonuniform.then_some(value));
        let value = self.relayout(value, place.ty, place.layout, None)?;
        Ok(match &place.swizzle {
            Some(picks) => self.shuffle(value, picks, place.swizzled_type()),
            None => Typed { ty: place.ty, value },
        })
    }

    fn check_whole(&self, ty: Type) -> Result<()> {
        if self.is_block(self.parts.innermost(ty)) {
            Err(self.error("a block cannot be used as a whole, only its members"))
        } else if self.traits(ty).has_unsized {
            Err(self.error("an array without a length cannot be used as a whole"))
        } else {
            Ok(())
        }
    }

    pub fn check_readable(&self, place: &Place, span: Span) -> Result<()> {
        if place.flags.has(Flag::WriteOnly) {
            Err(self.refuse(place, "read", "`writeonly`", span))
        } else {
            Ok(())
        }
    }

    pub fn check_writable(&self, place: &Place, span: Span) -> Result<()> {
        let picks = place.swizzle.as_deref().unwrap_or_default();
        let reason = match place.class {
            StorageClass::Uniform => "in a uniform block",
            StorageClass::PushConstant => "a push constant",
            StorageClass::Input => "an input",
            _ if place.flags.has(Flag::Const) => "`const`",
            _ if place.flags.has(Flag::ReadOnly) => "`readonly`",
            _ if (1..picks.len()).any(|at| picks[..at].contains(&picks[at])) => {
                "a swizzle that repeats a component"
            }
            _ => return Ok(()),
        };
        Err(self.refuse(place, "written", reason, span))
    }

    fn refuse(&self, place: &Place, verb: &str, reason: &str, span: Span) -> spirula_base::Error {
        let error = self.unit.error(span, format!("this cannot be {verb}: it is {reason}"));
        place
            .declared
            .into_iter()
            .fold(error, |error, at| self.unit.relate(error, "it is declared here", at))
    }

    /// The place that an operand is, if that may be written.
    pub(super) fn target(&self, operand: Operand, span: Span) -> Result<Place> {
        match operand {
            Operand::Place(place) if self.traits(place.ty).has_tensor => {
                Err(self.refuse(&place, "written", "a tensor", span))
            }
            Operand::Place(place) => self.check_writable(&place, span).map(|()| place),
            _ => Err(self.unit.error(
                span,
                "this cannot be written: it is a constant or a result, not a variable",
            )),
        }
    }

    /// Stores a value, converted if it may be. Gives what was stored.
    pub fn assign(&mut self, place: &Place, value: Typed, span: Span) -> Result<Typed> {
        self.check_whole(place.ty)?;
        let value = self.coerce(value, place.swizzled_type(), span)?;
        let Some(picks) = &place.swizzle else {
            let stored = self.relayout(value.value, place.ty, None, place.layout)?;
            let pointer = self.pointer(place);
            let store = self.access(place, true).operation(Op::Store, &[pointer, stored]);
            self.operation(store, Type::Void);
            return Ok(value);
        };
        // Another invocation may be writing the other components.
        for (index, &pick) in (0..).zip(picks) {
            let part = self.component_place(place.clone(), pick);
            let component = self.extract(value.value, index, part.ty);
            self.assign(&part, component, span)?;
        }
        Ok(value)
    }

    /// In a block, arrays and structs are types of their own, and a `bool` is a `uint`.
    fn relayout(
        &mut self,
        value: Value,
        ty: Type,
        from: Option<Layout>,
        to: Option<Layout>,
    ) -> Result<Value> {
        if from == to || self.lower_in(ty, to).id == self.type_id(value) {
            return Ok(value);
        }
        let (traits, target) = (self.traits(ty), self.lower_in(ty, to).id);
        let parts: Vec<_> = match ty {
            Type::Scalar(_) | Type::Vector(..) => {
                let [old, new] =
                    [from, to].map(|it| if it.is_some() { Scalar::UINT } else { Scalar::Bool });
                return Ok(self.convert(Typed { ty: ty.with_scalar(old), value }, new).value);
            }
            _ if self.targets(4) && !traits.has_bool => {
                let copy = ir::Kind::Operation(Operation::new(Op::CopyLogical, &[value], &[]));
                return Ok(self.push(copy, Some(target)).unwrap_or(value));
            }
            Type::Record(id) => {
                self.records[id].fields.iter().map(|it| (it.ty, it.row_major)).collect()
            }
            Type::Array(element, Some(Size::Fixed(count))) => {
                self.check(limits::VALUE_SCALARS, traits.scalars)?;
                vec![(self.parts[element], None); count as usize]
            }
            _ => {
                let what = "copying an array of specialized length into or out of a block";
                self.require_version(4, what)?;
                return Err(self.unit.unsupported(self.here, format!("for `bool`, {what} is")));
            }
        };
        self.check(crate::limits::INSTRUCTIONS, self.operations)?;
        self.check(crate::limits::PARTS, parts.len() as u64)?;
        let mut construct = Operation::new(Op::CompositeConstruct, &[], &[]);
        for (index, (part, row_major)) in (0..).zip(parts) {
            let [from, to] = [from, to].map(|layout| layout.map(|it| it.ordered(row_major)));
            let old = self.lower_in(part, from).id;
            let old = self.compute(Operation::new(Op::CompositeExtract, &[value], &[index]), old);
            construct.arguments.push(self.relayout(old, part, from, to)?);
        }
        Ok(self.compute(construct, target))
    }

    /// The length of the array that ends a buffer.
    pub(super) fn open_length(&mut self, mut place: Place, scalar: Scalar) -> Result<Typed> {
        let Some(block) = place.owner else {
            return Err(self.error("the length of this array is not known"));
        };
        if place.class == StorageClass::PhysicalStorageBuffer {
            return Err(self.error("an array behind a reference has no known length"));
        }
        place.indices.pop();
        (place.ty, place.layout) =
            (Type::Record(block), self.records[block].block.map(|it| it.layout));
        let (pointer, last) = (self.pointer(&place), self.records[block].fields.len() as u32 - 1);
        Ok(self
            .operation(Operation::new(Op::ArrayLength, &[pointer], &[last]), Type::Scalar(scalar)))
    }
}
