//! Checks that types are well formed, and records what other rules need to know of each.

use spirula_base::{Error, FloatFormat, Index, Result};
use spirula_spirv::StorageClass;

use super::require;
use crate::{Context, Member, OpaqueOperand, Size, Type, TypeId, limits};

/// What a type is or holds. Only `opaque` looks behind a pointer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fact {
    depth: u64,
    /// Its scalars, where an empty struct and a length that is not yet fixed count as one.
    pub scalars: u64,
    pub opaque: bool,
    pub runtime_array: bool,
    pub logical_pointer: bool,
    /// A pointer that cannot be a variable pointer, so that its target must be plain to see.
    pub fixed_pointer: bool,
    /// Whether it is a matrix or an array of them.
    matrix: bool,
    /// Why it cannot lie in a buffer.
    pub unplaceable: Option<&'static str>,
}

/// The types checked so far.
#[derive(Default)]
pub(crate) struct Facts(Vec<Option<Fact>>);

impl std::ops::Index<TypeId> for Facts {
    type Output = Fact;

    fn index(&self, ty: TypeId) -> &Fact {
        self.0[ty.index()].as_ref().expect("a type is checked before its users")
    }
}

impl Facts {
    /// Checks a type whose parts are checked already.
    pub fn add(&mut self, context: &Context, ty: TypeId) -> Result<()> {
        self.0.resize(self.0.len().max(ty.index() + 1), None);
        if self.0[ty.index()].is_none() {
            let mut fact = self.derive(context, ty)?;
            fact.depth += 1;
            fact.scalars = fact.scalars.max(1);
            limits::TYPE_DEPTH.check(fact.depth)?;
            self.0[ty.index()] = Some(fact);
        }
        Ok(())
    }

    /// Checks that a value can be of this type.
    pub fn check_value(&self, context: &Context, ty: TypeId) -> Result<()> {
        let is_value = context.types[ty] != Type::Void && !self[ty].runtime_array;
        require!(is_value, "a value cannot be of type {}, which has no size", context.describe(ty));
        Ok(())
    }

    fn derive(&self, context: &Context, ty: TypeId) -> Result<Fact> {
        let leaf = Fact::default();
        let bad = |what: &str, part| {
            Err(Error::invalid(format!("{what} cannot be of type {}", context.describe(part))))
        };
        match context.types[ty] {
            Type::Void => Ok(leaf),
            Type::Bool => Ok(Fact { unplaceable: Some("a bool has no layout"), ..leaf }),
            Type::Int { bits: 8 | 16 | 32 | 64, .. } => Ok(leaf),
            Type::Float(format) if FloatFormat::ALL.contains(&format) => Ok(leaf),
            Type::Int { .. } | Type::Float(_) => bad("a number", ty),
            Type::Vector { element, count } => match context.types[element] {
                Type::Bool | Type::Int { .. } | Type::Float(_) => {
                    self.repeated(context, element, count, "a vector's length")
                }
                _ => bad("a vector's component", element),
            },
            Type::Matrix { column, count } => {
                let is_small = |count| matches!(count, Size::Fixed(2..=4));
                require!(is_small(count), "a matrix has 2, 3 or 4 columns");
                match context.types[column] {
                    Type::Vector { element, count: rows }
                        if is_small(rows) && matches!(context.types[element], Type::Float(_)) =>
                    {
                        Ok(Fact { matrix: true, ..self.repeated(context, column, count, "")? })
                    }
                    _ => bad("a matrix's column", column),
                }
            }
            Type::Array { element, count, stride } => {
                if !context.is_block(element) && self.check_value(context, element).is_err() {
                    return bad("an array's element", element);
                }
                let length = count.unwrap_or(Size::Fixed(1));
                let mut fact = self.repeated(context, element, length, "an array's length")?;
                fact.runtime_array |= count.is_none();
                if stride.unwrap_or(0) == 0 {
                    fact.unplaceable = Some("an array has no ArrayStride");
                } else if self[element].runtime_array {
                    fact.unplaceable = Some("an array's element has no size");
                }
                Ok(fact)
            }
            Type::Struct(id) => self.of_members(context, &context.types.structs[id].members),
            Type::Pointer { class, pointee, .. } => self.of_pointer(context, ty, class, pointee),
            Type::Opaque(ref opaque) => {
                let depths = opaque.operands.iter().filter_map(|operand| match *operand {
                    OpaqueOperand::Type(part) => Some(self[part].depth),
                    _ => None,
                });
                Ok(Fact { depth: depths.max().unwrap_or(0), opaque: true, ..leaf })
            }
        }
    }

    fn repeated(&self, context: &Context, part: TypeId, count: Size, what: &str) -> Result<Fact> {
        context.check_size(count, what)?;
        let scalars = self[part].scalars.saturating_mul(count.fixed().unwrap_or(1).into());
        Ok(Fact { scalars, ..self[part] })
    }

    fn of_members(&self, context: &Context, members: &[Member]) -> Result<Fact> {
        let mut whole = Fact::default();
        for member in members {
            require!(!whole.runtime_array, "only a struct's last member can be a runtime array");
            require!(context.types[member.ty] != Type::Void, "a struct's member cannot be void");
            let part = self[member.ty];
            let own = match (member.offset, member.matrix) {
                (None, _) => Some("a member has no Offset"),
                (_, None) if part.matrix => Some("a matrix has no MatrixStride"),
                _ => None,
            };
            let stray = member.matrix.is_some_and(|layout| layout.row_major) && !part.matrix;
            require!(!stray, "only a matrix can be RowMajor with a MatrixStride");
            whole = Fact {
                depth: whole.depth.max(part.depth),
                scalars: whole.scalars.saturating_add(part.scalars),
                opaque: whole.opaque | part.opaque,
                runtime_array: part.runtime_array,
                logical_pointer: whole.logical_pointer | part.logical_pointer,
                fixed_pointer: whole.fixed_pointer | part.fixed_pointer,
                matrix: false,
                unplaceable: whole.unplaceable.or(own).or(part.unplaceable),
            };
        }
        Ok(whole)
    }

    fn of_pointer(
        &self,
        context: &Context,
        ty: TypeId,
        class: StorageClass,
        pointee: TypeId,
    ) -> Result<Fact> {
        require!(class.row().is_some(), "{class} is not a storage class");
        let mut fact = Fact::default();
        if context.forward_pointee(ty).is_none() {
            (fact.depth, fact.opaque) = (self[pointee].depth, self[pointee].opaque);
        }
        if class != StorageClass::PhysicalStorageBuffer {
            let can_vary = match class {
                StorageClass::StorageBuffer => !context.is_descriptor_array(pointee),
                _ => class == StorageClass::Workgroup,
            };
            (fact.logical_pointer, fact.fixed_pointer) = (true, !can_vary);
            fact.unplaceable = Some("a logical pointer has no layout");
        }
        Ok(fact)
    }
}

impl Context {
    pub fn is_block(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Struct(id) if self.types.structs[id].block)
    }

    /// Whether a variable that holds this is one buffer for each element.
    pub fn is_descriptor_array(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Array { element, .. } if self.is_block(element))
    }
}
