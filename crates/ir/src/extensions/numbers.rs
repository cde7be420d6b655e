//! Conversions between any two kinds of number, and the instructions that mix kinds.

use spirula_base::Result;

use super::instance::Instance;
use crate::expand::convert::{recast, resize, resize_signed};
use crate::expand::{Expr, Site};
use crate::marks::Rule;
use crate::{Op, Scalar, Type, TypeId};

/// A scalar, and whether it is signed if it is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    pub is_signed: bool,
}

impl Number {
    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float(_))
    }

    pub fn ty(self, site: Site) -> TypeId {
        site.types().of(self.scalar)
    }

    /// What products of these are summed in: 32 bits unless one has more. The last is the result.
    pub fn for_sum_of<const N: usize>(numbers: [Self; N]) -> Self {
        let is_wide = numbers.iter().any(|number| number.scalar.bits() == 64);
        let scalar = match (numbers.iter().any(|number| number.is_float()), is_wide) {
            (true, true) => Scalar::F64,
            (true, false) => Scalar::F32,
            (false, true) => Scalar::I64,
            (false, false) => Scalar::I32,
        };
        Self { scalar, ..numbers[N - 1] }
    }
}

/// Floats round to nearest, and integers wrap.
pub fn convert(x: Expr, from: Number, to: Number) -> Expr {
    match (from.is_float(), to.is_float()) {
        _ if from.scalar == to.scalar => {
            if to.is_float() {
                x
            } else {
                x.bits()
            }
        }
        (true, true) => x.cast(Op::FConvert, to.scalar),
        (false, true) => {
            x.cast(if from.is_signed { Op::ConvertSToF } else { Op::ConvertUToF }, to.scalar)
        }
        (true, false) => {
            x.cast(if to.is_signed { Op::ConvertFToS } else { Op::ConvertFToU }, to.scalar)
        }
        (false, false) if from.is_signed => resize_signed(x, to.scalar),
        (false, false) => resize(x, to.scalar),
    }
}

pub fn add_product<'e>(x: Expr<'e>, y: Expr<'e>, sum: Expr<'e>) -> Expr<'e> {
    if sum.is_float() { x.fma(y, sum) } else { sum + x * y }
}

fn as_float(x: Expr, to: Scalar) -> Expr {
    if x.scalar() == to { x } else { x.cast(Op::FConvert, to) }
}

/// `OpDot` of bfloat16 and Valve's dot products. The products are exact in `f32`, and are summed
/// there from the first to the last, and then the accumulator.
pub fn mixed_dot<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let floats = |ty| -> Result<u32> {
        let (element, count) = it.numbers_in(ty)?;
        let is_float = matches!(it.type_of(element), Type::Float(_));
        it.require(is_float && it.site.types().component(ty) == element, "works on floats")
            .map(|()| count)
    };
    let (a, b, result) = (it.value(0)?, it.value(1)?, it.site.result());
    it.require(
        floats(a.ty())? == floats(b.ty())? && floats(result)? == 1,
        "needs two vectors of one length",
    )?;
    let [a, b] = [a, b].map(|vector| as_float(vector, Scalar::F32).components());
    let mut sum = a.iter().zip(&b).skip(1).fold(a[0] * b[0], |sum, (&a, &b)| a.fma(b, sum));
    if let Ok(addend) = it.value(2) {
        it.require(addend.ty() == result, "adds to a value of its result's type")?;
        sum = sum + as_float(addend, Scalar::F32);
    }
    Ok(Some(as_float(sum, it.site.result_scalar())))
}

/// Bits past the end of the base are zero.
pub fn extract_bits<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (base, offset, result) = (it.value(0)?, it.index(1)?, it.site.result());
    for ty in [base.ty(), result] {
        let element = it.numbers_in(ty)?.0;
        let is_number =
            it.site.types().component(ty) == element && it.type_of(element) != Type::Bool;
        it.require(is_number, "works on numbers")?;
    }
    let to = it.site.result_scalar();
    it.require(to.bits() < base.width(), "must give something narrower than its base")?;
    let bits = recast(base, base.scalar().stored());
    let shifted = (bits >> resize(offset, bits.scalar())).unless(offset.ge(base.width()), 0);
    let rule = Rule::new("bits are extracted past the end of their base", "use a smaller offset");
    let extracted = recast(resize(shifted, to.stored()), to);
    Ok(Some(extracted.undefined_if(rule, || offset.gt(base.width() - to.bits()))))
}
