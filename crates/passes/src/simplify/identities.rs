//! Identities of integers, booleans and pointers. Floats have none that hold for every value.

use spirula_ir::{Op, Operation, Scalar, TypeId, Value, Values};

use super::Simplifier;

impl Simplifier<'_> {
    /// A simpler value that equals an operation whose result is a `scalar` of type `ty`.
    pub(super) fn identity(
        &mut self,
        operation: &Operation,
        ty: TypeId,
        scalar: Scalar,
    ) -> Option<Value> {
        match (operation.op, &operation.arguments[..]) {
            (Op::AccessChain, &[base, ref indices @ ..]) => self.chain(ty, base, indices),
            (Op::Select, &[condition, yes, no]) => self.choice(ty, condition, yes, no),
            (Op::LogicalNot, &[a]) => self.negation(ty, a),
            (Op::Bitcast, &[a]) => self.cast(ty, a),
            _ if matches!(scalar, Scalar::Float(_)) => None,
            (op, &[a, b]) if a == b => self.on_itself(op, ty, a),
            (op, &[a, b]) => {
                let simpler = self.bits(b).and_then(|bits| self.on_constant(op, scalar, a, bits));
                simpler.or_else(|| match op {
                    Op::IAdd | Op::ISub => self.sum(op, ty, a, b),
                    _ => None,
                })
            }
            _ => None,
        }
    }

    fn on_itself(&mut self, op: Op, ty: TypeId, a: Value) -> Option<Value> {
        use Op::*;
        match op {
            BitwiseAnd | BitwiseOr | LogicalAnd | LogicalOr | UMin | UMax | SMin | SMax => Some(a),
            ISub | BitwiseXor | LogicalNotEqual | INotEqual | ULessThan | SLessThan => {
                Some(self.builder.constant(ty, 0))
            }
            IEqual | ULessThanEqual | SLessThanEqual => Some(self.builder.constant(ty, 1)),
            IAdd => self.sum(op, ty, a, a),
            _ => None,
        }
    }

    /// `op` of `a` and the constant `b`.
    fn on_constant(&mut self, op: Op, scalar: Scalar, a: Value, b: u64) -> Option<Value> {
        use Op::*;
        let ty = self.builder.type_of(a);
        let shift = b & u64::from(scalar.bits() - 1);
        Some(match op {
            _ if op.identity(scalar) == Some(b) => a,
            ISub if b == 0 => a,
            SDiv if b == 1 => a,
            ShiftRightLogical | ShiftRightArithmetic if shift == 0 => a,
            IMul | BitwiseAnd | LogicalAnd | UMin if b == 0 => self.builder.constant(ty, b),
            BitwiseOr | LogicalOr | UMax if b == scalar.mask() => self.builder.constant(ty, b),
            LogicalNotEqual => self.emit(LogicalNot, ty, &[a]),
            ShiftLeftLogical => self.emit_with_constant(IMul, a, 1 << shift),
            UDiv if b.is_power_of_two() => {
                self.emit_with_constant(ShiftRightLogical, a, b.ilog2().into())
            }
            UMod if b.is_power_of_two() => self.emit_with_constant(BitwiseAnd, a, b - 1),
            IMul => self.product(a, b)?,
            BitwiseAnd => self.masked(scalar, a, b)?,
            ShiftRightLogical => self.shifted(scalar, a, shift)?,
            _ => return None,
        })
    }

    fn negation(&mut self, ty: TypeId, a: Value) -> Option<Value> {
        let (op, left, right) = match self.definition(a)? {
            (Op::LogicalNot, &[inner]) => return Some(inner),
            (op, &[left, right]) => (op, left, right),
            _ => return None,
        };
        let opposite = match op {
            Op::IEqual => Op::INotEqual,
            Op::INotEqual => Op::IEqual,
            Op::ULessThan => Op::ULessThanEqual,
            Op::ULessThanEqual => Op::ULessThan,
            Op::SLessThan => Op::SLessThanEqual,
            Op::SLessThanEqual => Op::SLessThan,
            _ => return None,
        };
        Some(self.emit(opposite, ty, &[right, left]))
    }

    fn choice(&mut self, ty: TypeId, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(bits) = self.bits(condition) {
            return Some(if bits == 1 { yes } else { no });
        }
        if yes == no {
            return Some(yes);
        }
        if let Some((Op::LogicalNot, &[opposite])) = self.definition(condition) {
            return Some(self.emit(Op::Select, ty, &[opposite, no, yes]));
        }
        if ty != self.builder.type_of(condition) {
            return None;
        }
        // An arm that is the condition itself is as good as a constant.
        let known = |arm, then| if arm == condition { Some(then) } else { self.bits(arm) };
        let (op, negated, other) = match (known(yes, 1), known(no, 0)) {
            (Some(1), _) => (Op::LogicalOr, false, no),
            (_, Some(0)) => (Op::LogicalAnd, false, yes),
            (Some(_), _) => (Op::LogicalAnd, true, no),
            (_, Some(_)) => (Op::LogicalOr, true, yes),
            (None, None) => return None,
        };
        let test = if negated { self.emit(Op::LogicalNot, ty, &[condition]) } else { condition };
        Some(self.emit(op, ty, &[test, other]))
    }

    fn cast(&mut self, ty: TypeId, a: Value) -> Option<Value> {
        match self.definition(a) {
            _ if self.builder.type_of(a) == ty => Some(a),
            Some((Op::Bitcast, &[inner])) if self.builder.type_of(inner) == ty => Some(inner),
            _ => None,
        }
    }

    fn chain(&mut self, ty: TypeId, base: Value, indices: &[Value]) -> Option<Value> {
        if indices.is_empty() && self.builder.type_of(base) == ty {
            return Some(base);
        }
        let (Op::AccessChain, first) = self.definition(base)? else { return None };
        let merged: Values = first.iter().chain(indices).copied().collect();
        Some(self.emit(Op::AccessChain, ty, &merged))
    }
}
