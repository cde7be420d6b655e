//! Unsigned bounds of integers, to prove accesses inside their variables.
//!
//! Memory safety rests on these, so they hold in every lane, active or not.

use spirula_ir::{Op, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub least: u64,
    pub most: u64,
}

impl Range {
    pub fn exactly(value: u64) -> Self {
        Self { least: value, most: value }
    }

    pub fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    pub fn any(scalar: Scalar) -> Self {
        Self::up_to(scalar.mask())
    }

    pub fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub fn exact(self) -> Option<u64> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn is_non_negative(self, scalar: Scalar) -> bool {
        self.most <= scalar.mask() >> 1
    }

    /// The range of a lane-wise operation's result.
    pub fn of(op: Op, result: Scalar, operands: &[Self]) -> Self {
        let range = match (op, operands) {
            (Op::UConvert, &[a]) => Some(a),
            (Op::BitCount, _) => Some(Self::up_to(64)),
            (Op::Select, &[_, a, b]) => Some(a.union(b)),
            (_, &[a, b]) => binary(op, result, a, b),
            _ => None,
        };
        range.filter(|range| range.most <= result.mask()).unwrap_or(Self::any(result))
    }
}

fn binary(op: Op, result: Scalar, a: Range, b: Range) -> Option<Range> {
    let ones = |most: u64| u64::MAX.unbounded_shr(most.leading_zeros());
    let (least, most) = match op {
        Op::IAdd => {
            // Adding a negative constant wraps at both ends, which is as good as at neither.
            let [least, most] =
                [(a.least, b.least), (a.most, b.most)].map(|(a, b)| u128::from(a) + u128::from(b));
            let same_carry = least >> result.bits() == most >> result.bits();
            same_carry.then(|| (least as u64 & result.mask(), most as u64 & result.mask()))?
        }
        Op::ISub => (a.least.checked_sub(b.most)?, a.most - b.least),
        Op::IMul => (a.least.checked_mul(b.least)?, a.most.checked_mul(b.most)?),
        Op::UDiv => (a.least.checked_div(b.most)?, a.most.checked_div(b.least)?),
        Op::UMod if b.least > 0 => (0, a.most.min(b.most - 1)),
        Op::UMod => (0, a.most),
        Op::UMin => (a.least.min(b.least), a.most.min(b.most)),
        Op::UMax => (a.least.max(b.least), a.most.max(b.most)),
        Op::BitwiseAnd => (0, a.most.min(b.most)),
        Op::BitwiseOr | Op::BitwiseXor => (0, ones(a.most | b.most)),
        Op::ShiftRightLogical if b.most < result.bits().into() => {
            (a.least >> b.most, a.most >> b.least)
        }
        Op::ShiftRightLogical => (0, a.most),
        Op::ShiftLeftLogical if b.most < result.bits().into() => {
            (0, a.most.checked_mul(1 << b.most)?)
        }
        Op::ULessThan => ((a.most < b.least).into(), (a.least < b.most).into()),
        Op::ULessThanEqual => ((a.most <= b.least).into(), (a.least <= b.most).into()),
        _ => return None,
    };
    Some(Range { least, most })
}

/// The cheaper and better understood twin of a signed operation, for operands that are not negative.
pub fn unsigned_twin(op: Op) -> Option<Op> {
    Some(match op {
        Op::SDiv => Op::UDiv,
        Op::SRem => Op::UMod,
        Op::SMin => Op::UMin,
        Op::SMax => Op::UMax,
        Op::SLessThan => Op::ULessThan,
        Op::SLessThanEqual => Op::ULessThanEqual,
        Op::ShiftRightArithmetic => Op::ShiftRightLogical,
        Op::SConvert => Op::UConvert,
        _ => return None,
    })
}
