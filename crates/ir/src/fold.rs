//! Evaluates operations on constants, with the meanings that the interpreter uses.

use smallvec::SmallVec;

use crate::op::Formats;
use crate::{ConstantId, ConstantKind, Context, Op, Operation, Type, TypeId};

impl Context {
    /// The result of a primitive whose arguments are all known. Decorations may change what an
    /// operation means, so a decorated one is left alone.
    pub fn fold(&mut self, operation: &Operation, ty: TypeId) -> Option<ConstantId> {
        let arguments = operation.arguments.iter().map(|argument| argument.constant());
        let arguments: SmallVec<[ConstantId; 3]> = arguments.collect::<Option<_>>()?;
        match (operation.op, &arguments[..]) {
            _ if !operation.decorations.is_empty() => None,
            (Op::CompositeExtract, &[composite]) => operation
                .literals
                .iter()
                .try_fold(composite, |whole, &index| self.constant_part(whole, index)),
            (Op::CompositeInsert, &[part, composite]) => {
                self.fold_insert(part, composite, &operation.literals)
            }
            (Op::CompositeConstruct, parts) => {
                let whole_parts = self.types.part_count(ty)? as usize == parts.len();
                whole_parts
                    .then(|| self.constants.intern(ty, ConstantKind::Composite(parts.to_vec())))
            }
            (Op::Select, &[condition, yes, no]) if self.bits(condition).is_some() => {
                Some(if self.bits(condition) == Some(1) { yes } else { no })
            }
            (op, arguments) => self.fold_components(op, arguments, ty),
        }
    }

    fn fold_insert(
        &mut self,
        part: ConstantId,
        composite: ConstantId,
        path: &[u32],
    ) -> Option<ConstantId> {
        let Some((&index, rest)) = path.split_first() else { return Some(part) };
        let ty = self.constants[composite].ty;
        let parts =
            (0..self.types.part_count(ty)?).map(|index| self.constant_part(composite, index));
        let mut parts: Vec<_> = parts.collect::<Option<_>>()?;
        parts[index as usize] = self.fold_insert(part, *parts.get(index as usize)?, rest)?;
        Some(self.constants.intern(ty, ConstantKind::Composite(parts)))
    }

    fn fold_components(
        &mut self,
        op: Op,
        arguments: &[ConstantId],
        ty: TypeId,
    ) -> Option<ConstantId> {
        let operand = self.constants[*arguments.first()?].ty;
        if let Type::Vector { element, count } = self.types[ty] {
            if self.types.part_count(operand) != count.fixed() {
                return None;
            }
            let parts = (0..count.fixed()?).map(|index| {
                let components =
                    arguments.iter().map(|&argument| self.constant_part(argument, index));
                let components: Vec<_> = components.collect::<Option<_>>()?;
                self.fold_components(op, &components, element)
            });
            let parts = parts.collect::<Option<_>>()?;
            return Some(self.constants.intern(ty, ConstantKind::Composite(parts)));
        }
        let formats =
            Formats { result: self.types.scalar(ty)?, operand: self.types.scalar(operand)? };
        let mut bits = [0; 3];
        for (bits, &argument) in bits.iter_mut().zip(arguments) {
            *bits = self.bits(argument)?;
        }
        Some(self.constant(ty, op.evaluate(formats, bits)?))
    }
}
