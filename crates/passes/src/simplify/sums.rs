//! Moves the constants of integer sums outward, to the form `root + constant`.
//!
//! Integers wrap, so this is exact. Indices that differ by a constant end up sharing their root,
//! which is how adjacent accesses are recognised.

use spirula_ir::{Op, TypeId, Value};

use super::Simplifier;

impl Simplifier<'_> {
    /// `a + b` or `a - b`, unless it is in that form already.
    pub(super) fn sum(&mut self, op: Op, ty: TypeId, a: Value, b: Value) -> Option<Value> {
        let ((a_root, a_offset), (b_root, b_offset)) = (self.terms(a, ty), self.terms(b, ty));
        let is_plain = (a_root, b_root) == (a, b);
        if is_plain || op == Op::IAdd && a_root == a && self.bits(b).is_some() {
            return None;
        }
        let root = self.emit(op, ty, &[a_root, b_root]);
        let b_offset = if op == Op::IAdd { b_offset } else { b_offset.wrapping_neg() };
        Some(self.emit_with_constant(Op::IAdd, root, a_offset.wrapping_add(b_offset)))
    }

    /// `a * factor`, if `a` has a constant term or factor of its own.
    pub(super) fn product(&mut self, a: Value, factor: u64) -> Option<Value> {
        if let Some((root, inner)) = self.with_constant(Op::IMul, a) {
            return Some(self.emit_with_constant(Op::IMul, root, inner.wrapping_mul(factor)));
        }
        let (root, offset) = self.with_constant(Op::IAdd, a)?;
        let root = self.emit_with_constant(Op::IMul, root, factor);
        Some(self.emit_with_constant(Op::IAdd, root, offset.wrapping_mul(factor)))
    }

    /// The root and the constant of a value. The root of a constant is zero.
    fn terms(&mut self, value: Value, ty: TypeId) -> (Value, u64) {
        match self.bits(value) {
            Some(bits) => (self.builder.constant(ty, 0), bits),
            None => self.with_constant(Op::IAdd, value).unwrap_or((value, 0)),
        }
    }
}
