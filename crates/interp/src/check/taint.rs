//! What is wrong with a scalar, and how that passes through a computation.
//!
//! Doubt is tracked for each bit, as in Valgrind's Memcheck (Seward and Nethercote, 2005): exactly
//! through logic and shifts, upward through sums and products, and otherwise to all of the result.

use spirula_base::Index;
use spirula_ir::op::Formats;
use spirula_ir::{Op, Scalar};

use crate::lanewise::Lanewise;
use crate::plan::notes::OriginId;

/// The doubtful bits in the high half, and in the low half where the doubt comes from. With an
/// origin but no doubtful bits, the scalar is an infinity or a NaN that the kernel made. Of two
/// taints, the greater is the one to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taint(pub u64);

/// A pointer that has left its array. The high half has the index that it left by.
const IS_OUTSIDE: u64 = 1 << 31;

impl Taint {
    pub const CLEAN: Self = Self(0);

    pub fn non_finite(origin: OriginId) -> Self {
        Self(origin.index() as u64 + 1)
    }

    pub fn whole(origin: OriginId) -> Self {
        Self::non_finite(origin).with_doubts(u64::MAX, 64)
    }

    pub fn outside(origin: OriginId, index: i64) -> Self {
        let index = index.clamp(i32::MIN.into(), i32::MAX.into()) as u64;
        Self(index << 32 | IS_OUTSIDE | Self::non_finite(origin).0)
    }

    pub fn origin(self) -> Option<OriginId> {
        (self.0 & (IS_OUTSIDE - 1)).checked_sub(1).map(|index| OriginId::new(index as usize))
    }

    pub fn index_outside(self) -> Option<i64> {
        (self.0 & IS_OUTSIDE != 0).then_some(self.0 as i64 >> 32)
    }

    pub fn is_doubtful(self) -> bool {
        self.0 >> 32 != 0 && self.index_outside().is_none()
    }

    /// The doubtful bits of a scalar. Of 64 bits, neighbours are doubted in pairs.
    pub fn doubts(self, width: u32) -> u64 {
        match (if self.is_doubtful() { self.0 >> 32 } else { 0 }, width) {
            (pairs, 64) => (0..32).fold(0, |bits, at| bits | ((pairs >> at & 1) * 3) << (2 * at)),
            (bits, _) => bits & Scalar::Int(width as u8).mask(),
        }
    }

    /// The same origin with other doubtful bits. With none, the scalar is clean.
    pub fn with_doubts(self, bits: u64, width: u32) -> Self {
        let high = match (bits, width) {
            (u64::MAX, 64) => u32::MAX.into(),
            (_, 64) => {
                (0..32).fold(0, |pairs, at| pairs | u64::from(bits >> (2 * at) & 3 != 0) << at)
            }
            _ => bits & Scalar::Int(width as u8).mask(),
        };
        if high == 0 { Self::CLEAN } else { Self(high << 32 | self.0 & (IS_OUTSIDE - 1)) }
    }

    /// The taint of `width` bits, from bit `start` of a scalar of `whole` bits.
    pub fn part(self, whole: u32, start: u32, width: u32) -> Self {
        match self.is_doubtful() {
            true => self.with_doubts(self.doubts(whole) >> start, width),
            false => self,
        }
    }

    /// The taint of a sum whose worst term has this one. `overflow` is the origin, if all were finite.
    pub fn of_sum(self, scalar: Scalar, sum: u64, overflow: Option<OriginId>) -> Self {
        match scalar {
            _ if self.is_doubtful() => self.with_doubts(u64::MAX, scalar.bits()),
            Scalar::Float(_) if is_finite(scalar, sum) => Self::CLEAN,
            _ => overflow.map_or(self, Self::non_finite),
        }
    }

    /// Replaces such a part.
    pub fn with_part(self, whole: u32, start: u32, width: u32, part: Self) -> Self {
        if width == whole {
            return part;
        }
        let kept = self.doubts(whole) & !(Scalar::Int(width as u8).mask() << start);
        let others = if self.is_doubtful() { self.with_doubts(kept, whole) } else { self };
        let worst = if part.is_doubtful() { part } else { part.max(others) };
        match worst.is_doubtful() {
            true => worst.with_doubts(kept | part.doubts(width) << start, whole),
            false => worst,
        }
    }
}

pub fn is_finite(scalar: Scalar, bits: u64) -> bool {
    !matches!(scalar, Scalar::Float(format) if !format.decode(bits).is_finite())
}

/// One lane of a computation.
pub struct Flow<'a> {
    pub op: Op,
    pub formats: Formats,
    pub function: &'a dyn Lanewise,
    pub operands: [u64; 3],
    pub taints: [Taint; 3],
    pub result: u64,
}

impl Flow<'_> {
    pub fn taint(&self) -> Taint {
        let (&Self { op, taints: [a, b, c], .. }, result) = (self, self.formats.result);
        match op {
            Op::Select if !a.is_doubtful() => return if self.operands[0] != 0 { b } else { c },
            Op::Select => return a.with_doubts(u64::MAX, result.bits()),
            _ => {}
        }
        let worst = a.max(b).max(c);
        if worst.is_doubtful() {
            return worst.with_doubts(self.doubts() & result.mask(), result.bits());
        }
        // An infinity is followed through its bits too, but not into a test or a finite result.
        let carries_on = match result {
            Scalar::Bool => false,
            Scalar::Float(_) => !is_finite(result, self.result),
            Scalar::Int(_) => !matches!(op, Op::ConvertFToS | Op::ConvertFToU),
        };
        if carries_on && worst.index_outside().is_none() { worst } else { Taint::CLEAN }
    }

    fn doubts(&self) -> u64 {
        let [x, y, _] = self.operands;
        let [a, b, _] = self.taints.map(|taint| taint.doubts(self.formats.operand.bits()));
        let upward = |bits: u64| bits | bits.wrapping_neg();
        let is_zero = |value, doubts| value | doubts == 0;
        let moved = |count| self.function.once([a, count, 0]);
        match self.op {
            Op::BitwiseAnd | Op::LogicalAnd => (a | b) & (x | a) & (y | b),
            Op::BitwiseOr | Op::LogicalOr => (a | b) & (!x | a) & (!y | b),
            Op::BitwiseXor => a | b,
            Op::IMul if is_zero(x, a) || is_zero(y, b) => 0,
            Op::IAdd | Op::ISub | Op::IMul => upward(a | b),
            Op::IEqual | Op::INotEqual => u64::from((x ^ y) & !(a | b) == 0),
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
                if !self.taints[1].is_doubtful() =>
            {
                moved(y)
            }
            Op::UConvert | Op::SConvert | Op::Bitcast | Op::LowBits | Op::BitReverse => moved(a),
            Op::DotS8 | Op::DotU8 | Op::DotSU8 => {
                let [x, y, a, b] =
                    [x, y, a, b].map(|word| (word as u32).to_le_bytes().map(u64::from));
                let counts = |at: usize| {
                    a[at] | b[at] != 0 && !is_zero(x[at], a[at]) && !is_zero(y[at], b[at])
                };
                if (0..4).any(counts) { u64::MAX } else { 0 }
            }
            _ => u64::MAX,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanewise::meaning;

    /// Whatever the doubtful bits hold, the other bits of the result have to stay as they are.
    #[test]
    fn no_bit_is_trusted_that_a_doubtful_one_can_change() {
        use Op::*;
        let origin = Taint::whole(OriginId::new(0));
        let same = [
            BitwiseAnd,
            BitwiseOr,
            BitwiseXor,
            IAdd,
            ISub,
            IMul,
            ShiftLeftLogical,
            ShiftRightArithmetic,
            UMin,
        ];
        let cases = same
            .map(|op| (op, Scalar::I8))
            .into_iter()
            .chain([(IEqual, Scalar::Bool), (SConvert, Scalar::I64)]);
        let samples = [0, 1, 0x0F, 0x54, 0x80, 0xFF];
        for (op, result) in cases {
            let formats = Formats { operand: Scalar::I8, result };
            let function = &*meaning(op, formats).unwrap();
            for index in 0..samples.len().pow(4) {
                let [x, y, a, b] = [0, 1, 2, 3]
                    .map(|digit| samples[index / samples.len().pow(digit) % samples.len()]);
                let (operands, taints) =
                    ([x, y, x], [a, b, a].map(|bits| origin.with_doubts(bits, 8)));
                let flow = Flow {
                    op,
                    formats,
                    function,
                    operands,
                    taints,
                    result: function.once(operands),
                };
                let trusted = !flow.taint().doubts(result.bits());
                for noise in [0xFF, 0x01, 0x10, 0x82, 0x5A] {
                    let other = function.once([x ^ (a & noise), y ^ (b & !noise), 0]);
                    assert_eq!(
                        other & trusted,
                        flow.result & trusted,
                        "{op} of {x}, {y} with doubts {a}, {b}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_scalar_is_clean_once_all_its_parts_are_replaced() {
        let half = Taint::whole(OriginId::new(3)).with_part(64, 32, 32, Taint::CLEAN);
        assert_eq!([half.part(64, 0, 16).doubts(16), half.part(64, 40, 8).0], [0xFFFF, 0]);
        assert_eq!(half.with_part(64, 0, 32, Taint::CLEAN), Taint::CLEAN);
    }
}
