//! The rules for operations whose types follow from a composite's or a pointer's structure.

use rustc_hash::FxHashSet;
use spirula_base::{Error, Index, Result};
use spirula_spirv::StorageClass;

use super::constants::{check_every_part, check_part_count, check_part_type};
use super::operation::Use;
use super::require;
use crate::{Op, Scalar, Size, StringId, Tiles, Type, TypeId};

const BUFFER: StorageClass = StorageClass::StorageBuffer;
const PHYSICAL: StorageClass = StorageClass::PhysicalStorageBuffer;

impl Use<'_> {
    /// The operands are known to fit the grammar.
    pub fn check_structure(&self) -> Result<()> {
        let (types, literals) = (&self.context.types, &self.operation.literals[..]);
        let op = self.operation.op;
        let pointee = |ty| types.pointee(ty).map(|(_, pointee)| pointee);
        let (holds, rule) = match (op, self.types, self.result) {
            (Op::DebugPrintf, ..) => return self.print(),
            (Op::Mark, arguments, result) => (
                matches!(literals, &[mark] if (mark as usize) < self.context.marks.len())
                    && result.is_none_or(|result| arguments.first() == Some(&result)),
                "it names a mark, and gives nothing or its first argument",
            ),
            (Op::MultiplyTiles, &[a, b, c], Some(result)) => {
                let lengths = [a, b, c].map(|ty| types.part_count(ty).unwrap_or(0) as usize);
                let is_alike = |ty| {
                    types.component(ty) == types.component(result) && ty != types.component(ty)
                };
                let holds = c == result
                    && is_alike(a)
                    && is_alike(b)
                    && Tiles::read(literals, lengths).is_some();
                (holds, "it takes vectors of one type of component, and where each of them belongs")
            }
            (Op::Variable, initial, Some(result)) => return self.variable(initial, result),
            (Op::Load, &[pointer, ..], Some(result)) => {
                (pointee(pointer) == Some(result), "it gives what a pointer points to")
            }
            (Op::Store, &[pointer, value, ..], None) => {
                (pointee(pointer) == Some(value), "it takes a pointer and what that points to")
            }
            (Op::CopyMemory, &[to, from, ..], None) => {
                pointee(to).map_or(Ok(()), |ty| self.facts.check_value(self.context, ty))?;
                (pointee(to).is_some() && pointee(to) == pointee(from), "it copies within one type")
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ..], Some(result)) => {
                return self.chain(base, 1, result);
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, step, ..], Some(result)) => {
                self.check_steps(base)?;
                self.chain(base, 2, result)?;
                (self.is_integer(step), "an index must be an integer")
            }
            (Op::PointerCast | Op::DeviceAddress, &[from], Some(to)) => {
                let [from, to] = [from, to].map(|ty| types.pointee(ty).map(|(class, _)| class));
                let holds = match (op, from) {
                    (Op::DeviceAddress, _) => (from, to) == (Some(BUFFER), Some(PHYSICAL)),
                    (_, Some(BUFFER | PHYSICAL | StorageClass::Workgroup)) => to == from,
                    _ => false,
                };
                (holds, "it cannot work on this class of memory")
            }
            (Op::ArrayLength, &[pointer], Some(result)) => (
                self.ends_in_runtime_array(pointer, literals[0])
                    && matches!(types[result], Type::Int { bits: 32 | 64, .. }),
                "it gives the length of the runtime array that ends a buffer",
            ),
            (Op::PtrEqual | Op::PtrNotEqual, &[a, b], Some(result)) => (
                a == b && pointee(a).is_some() && types[result] == Type::Bool,
                "it compares two pointers of one type",
            ),
            (Op::PtrDiff, &[a, b], Some(result)) => {
                self.check_steps(a)?;
                (a == b && self.is_integer(result), "it subtracts two pointers of one type")
            }
            (Op::ConvertPtrToU, &[pointer], Some(integer))
            | (Op::ConvertUToPtr, &[integer], Some(pointer)) => (
                self.is_integer(integer)
                    && types.pointee(pointer).is_some_and(|it| it.0 == PHYSICAL),
                "it converts between an integer and a physical pointer",
            ),
            // Expansions compare and subtract logical pointers by their bits.
            (Op::Bitcast, &[from], Some(to))
                if pointee(from).is_some() && self.facts[from].logical_pointer =>
            {
                (
                    matches!(types[to], Type::Int { bits: 64, .. }),
                    "a logical pointer can become only a 64-bit integer",
                )
            }
            (Op::Bitcast, &[from], Some(to)) => (
                matches!((self.total_bits(from), self.total_bits(to)),
                    (Some(a), Some(b)) if a == b || a.is_none() || b.is_none())
                    && !self.facts[to].logical_pointer,
                "it converts between numbers or physical pointers of the same total width",
            ),
            (Op::Select, &[condition, yes, no], Some(result)) => (
                yes == result && no == result && self.selects(condition, result),
                "it takes a bool, or one for each component, and two values of the result's type",
            ),
            (Op::CopyObject, &[value], Some(result)) => (value == result, "it keeps the type"),
            (Op::CopyLogical, &[value], Some(result)) => (
                self.same_shape(value, result, &mut FxHashSet::default()),
                "the types may differ only in layout",
            ),
            (_, _, Some(result)) => return self.composite(op, result),
            _ => (false, "it has a result"),
        };
        self.rule(holds, rule)
    }

    fn composite(&self, op: Op, result: TypeId) -> Result<()> {
        let (types, literals) = (&self.context.types, &self.operation.literals[..]);
        let element = |vector| match types[vector] {
            Type::Vector { element, .. } => Some(element),
            _ => None,
        };
        let (holds, rule) = match (op, self.types) {
            (Op::CompositeConstruct, parts) => return self.construct(parts, result),
            (Op::CompositeConstructReplicateEXT, &[part]) => {
                return check_every_part(self.context, result, part);
            }
            (Op::CompositeExtract, &[whole]) => {
                (self.part_at(whole, literals)? == result, "it gives the part that it names")
            }
            (Op::CompositeInsert, &[part, whole]) => (
                self.part_at(whole, literals)? == part && whole == result,
                "it replaces the part that it names",
            ),
            (Op::VectorExtractDynamic, &[vector, index]) => (
                element(vector) == Some(result) && self.is_integer(index),
                "it takes a vector and an integer, and gives a component",
            ),
            (Op::VectorInsertDynamic, &[vector, component, index]) => (
                vector == result && element(vector) == Some(component) && self.is_integer(index),
                "it takes a vector, a component and an integer, and gives the vector",
            ),
            (Op::VectorShuffle, &[a, b]) => {
                let counts = types.part_count(a).zip(types.part_count(b));
                let total = counts.map_or(u64::MAX, |(a, b)| u64::from(a) + u64::from(b));
                let outside = literals.iter().find(|&&at| at != u32::MAX && u64::from(at) >= total);
                require!(outside.is_none(), "VectorShuffle names a component past its {total}");
                check_part_count(self.context, result, literals.len())?;
                let same = element(a) == element(result) && element(b) == element(result);
                (same && element(result).is_some(), "it works on vectors of one component type")
            }
            _ => (false, "it has no result"),
        };
        self.rule(holds, rule)
    }

    fn is_integer(&self, ty: TypeId) -> bool {
        matches!(self.context.types[ty], Type::Int { .. })
    }

    fn print(&self) -> Result<()> {
        let (op, types) = (self.operation.op, &self.context.types);
        let has_format = matches!(self.operation.literals[..], [format]
            if self.context.strings.get(StringId::new(format as usize)).is_some());
        require!(has_format, "{op} needs a format string");
        let is_printable = |&ty: &TypeId| types.scalar(types.component(ty)).is_some();
        let holds = self.result.is_none() && self.types.iter().all(is_printable);
        self.rule(holds, "it prints scalars and vectors")
    }

    fn variable(&self, initial: &[TypeId], result: TypeId) -> Result<()> {
        let Some((StorageClass::Function, contents)) = self.context.types.pointee(result) else {
            return Err(self.mismatch("in a function, it gives a Function pointer"));
        };
        self.facts.check_value(self.context, contents)?;
        self.rule(initial.iter().all(|&ty| ty == contents), "it starts as a value of its own type")
    }

    /// Follows the arguments from `first` on, which are indices.
    fn chain(&self, base: TypeId, first: usize, result: TypeId) -> Result<()> {
        let (context, types) = (self.context, &self.context.types);
        let not_pointer = || self.mismatch("it starts from a pointer");
        let (class, mut ty) = types.pointee(base).ok_or_else(not_pointer)?;
        for (index, &index_type) in self.operation.arguments.iter().zip(self.types).skip(first) {
            self.rule(self.is_integer(index_type), "an index must be an integer")?;
            let mut member = 0;
            if let Type::Struct(_) = types[ty] {
                let bits = index.bits(context);
                let varies = || self.mismatch("an index into a struct must be a constant");
                member = bits.ok_or_else(varies)?.try_into().unwrap_or(u32::MAX);
            }
            ty = types.part(ty, member).ok_or_else(|| self.no_part(ty, member))?;
        }
        if types.pointee(result) == Some((class, ty)) {
            return Ok(());
        }
        Err(self.mismatch(&format!("it leads to {} in {class} memory", context.describe(ty))))
    }

    /// Checks that a pointer can step over whole pointees.
    fn check_steps(&self, pointer: TypeId) -> Result<()> {
        let Type::Pointer { class, pointee, stride } = self.context.types[pointer] else {
            return Err(self.mismatch("it works on a pointer"));
        };
        let is_buffer = matches!(class, StorageClass::StorageBuffer | PHYSICAL);
        self.rule(
            is_buffer || class == StorageClass::Workgroup,
            "it works in storage buffers and shared memory",
        )?;
        self.facts.check_value(self.context, pointee)?;
        let has_stride = stride.is_some() || self.operation.op == Op::PtrDiff;
        self.rule(!is_buffer || has_stride, "its pointer's type needs an ArrayStride")?;
        self.rule(!self.facts[pointer].fixed_pointer, "it cannot step over arrays of buffers")
    }

    fn ends_in_runtime_array(&self, pointer: TypeId, member: u32) -> bool {
        let types = &self.context.types;
        types.pointee(pointer).is_some_and(|(class, block)| {
            matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform)
                && matches!(types[block], Type::Struct(_))
                && self.facts[block].unplaceable.is_none()
                && (types.part(block, member))
                    .is_some_and(|last| matches!(types[last], Type::Array { count: None, .. }))
        })
    }

    /// The width of a type that can be cast, if that is fixed.
    fn total_bits(&self, ty: TypeId) -> Option<Option<u64>> {
        let types = &self.context.types;
        let scalar = types.scalar(types.component(ty));
        let scalar = scalar.filter(|&it| it != Scalar::Bool)?;
        let count = match types[ty] {
            Type::Vector { count, .. } => count.fixed(),
            _ => Some(1),
        };
        Some(count.map(|count| u64::from(count) * u64::from(scalar.bits())))
    }

    fn selects(&self, condition: TypeId, result: TypeId) -> bool {
        let types = &self.context.types;
        match (&types[condition], &types[result]) {
            (Type::Bool, _) => true,
            (&Type::Vector { element, count }, &Type::Vector { count: needed, .. }) => {
                types[element] == Type::Bool && count == needed
            }
            _ => false,
        }
    }

    /// `seen` keeps the work linear where members repeat a type.
    fn same_shape(&self, a: TypeId, b: TypeId, seen: &mut FxHashSet<[TypeId; 2]>) -> bool {
        let types = &self.context.types;
        match (&types[a], &types[b]) {
            _ if a == b || !seen.insert([a, b]) => true,
            (
                &Type::Array { element: a, count, .. },
                &Type::Array { element: b, count: other, .. },
            ) => count == other && self.same_shape(a, b, seen),
            (&Type::Struct(a), &Type::Struct(b)) => {
                let (a, b) = (&types.structs[a].members, &types.structs[b].members);
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| self.same_shape(a.ty, b.ty, seen))
            }
            _ => false,
        }
    }

    fn construct(&self, parts: &[TypeId], result: TypeId) -> Result<()> {
        let (context, types) = (self.context, &self.context.types);
        if !matches!(types[result], Type::Vector { .. }) {
            check_part_count(context, result, parts.len())?;
            return (0..)
                .zip(parts)
                .try_for_each(|(at, &ty)| check_part_type(context, result, at, ty));
        }
        let mut total = Some(0);
        for &part in parts {
            check_part_type(context, result, 0, types.component(part))?;
            let count = match types[part] {
                Type::Vector { count, .. } => count,
                _ => Size::Fixed(1),
            };
            total = total.zip(count.fixed()).map(|(total, count)| total + count as usize);
        }
        total.map_or(Ok(()), |total| check_part_count(context, result, total))
    }

    fn part_at(&self, whole: TypeId, path: &[u32]) -> Result<TypeId> {
        require!(!path.is_empty(), "{} needs an index", self.operation.op);
        path.iter().try_fold(whole, |ty, &index| {
            let is_inside = self.context.types.part_count(ty).is_none_or(|count| index < count);
            let part = self.context.types.part(ty, index).filter(|_| is_inside);
            part.ok_or_else(|| self.no_part(ty, index))
        })
    }

    fn no_part(&self, ty: TypeId, index: u32) -> Error {
        let has_parts = self.context.types.part_count(ty).is_some();
        let problem = if has_parts { format!("part {index}") } else { "parts".into() };
        self.mismatch(&format!("{} has no {problem}", self.context.describe(ty)))
    }
}
