//! Identities of masks and right shifts that rest on how large a value can be.
//!
//! An unrolled loop that deals out a tile computes `(id + 64) / 8` and `(id + 64) % 8`. These
//! become `id / 8 + 8` and `id % 8`, so that its copies share their roots.

use spirula_ir::{Op, Scalar, Value, limits};

use super::Simplifier;

/// How many definitions deep a bound is sought.
const REACH: u32 = 4;

impl Simplifier<'_> {
    /// `a & mask`
    pub(super) fn masked(&mut self, scalar: Scalar, a: Value, mask: u64) -> Option<Value> {
        if up_to_highest_bit(self.maximum(scalar, a, REACH)) & !mask == 0 {
            return Some(a);
        }
        if let Some((inner, other)) = self.with_constant(Op::BitwiseAnd, a) {
            return Some(self.emit_with_constant(Op::BitwiseAnd, inner, mask & other));
        }
        let (root, offset) = self.with_constant(Op::IAdd, a)?;
        let is_above = offset & up_to_highest_bit(mask) == 0;
        is_above.then(|| self.emit_with_constant(Op::BitwiseAnd, root, mask))
    }

    /// `a >> shift`, where the shift is less than the width.
    pub(super) fn shifted(&mut self, scalar: Scalar, a: Value, shift: u64) -> Option<Value> {
        if self.maximum(scalar, a, REACH) >> shift == 0 {
            return Some(self.builder.constant(self.builder.type_of(a), 0));
        }
        if let Some((inner, first)) = self.with_constant(Op::ShiftRightLogical, a) {
            let total = first % u64::from(scalar.bits()) + shift;
            return Some(self.emit_with_constant(Op::ShiftRightLogical, inner, total));
        }
        let (root, offset) = self.with_constant(Op::IAdd, a)?;
        let wraps = self.maximum(scalar, root, REACH) > scalar.mask() - offset;
        (!wraps && offset % (1 << shift) == 0).then(|| {
            let root = self.emit_with_constant(Op::ShiftRightLogical, root, shift);
            self.emit_with_constant(Op::IAdd, root, offset >> shift)
        })
    }

    /// An unsigned upper bound of an integer.
    fn maximum(&self, scalar: Scalar, value: Value, reach: u32) -> u64 {
        let of =
            |value| if reach > 0 { self.maximum(scalar, value, reach - 1) } else { scalar.mask() };
        let bound = match self.definition(value) {
            Some((Op::LocalInvocationIndex, _)) => Some(limits::INVOCATIONS.most - 1),
            Some((Op::BitwiseAnd, &[a, b])) => Some(of(a).min(of(b))),
            Some((Op::IAdd, &[a, b])) => of(a).checked_add(of(b)),
            Some((Op::IMul, &[a, b])) => of(a).checked_mul(of(b)),
            Some((Op::ShiftRightLogical, &[a, b])) => {
                Some(of(a) >> (self.bits(b).unwrap_or(0) % u64::from(scalar.bits())))
            }
            _ => self.bits(value),
        };
        bound.unwrap_or(u64::MAX).min(scalar.mask())
    }
}

/// All the bits from the lowest to the highest that is set.
fn up_to_highest_bit(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}
