//! Vectors of floats packed into one 32-bit word, the first component lowest.

use super::Expr;
use super::composite::construct;
use super::controls::{flush, mode};
use super::convert::{bitcast, float_to_float, join, split};
use super::float::{at_least, clamp, is_nan};
use crate::{Op, Scalar};

/// The range of the floats that a field stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    /// From -1 to 1.
    Signed,
    /// From 0 to 1.
    Unsigned,
}

impl Range {
    /// The field that stands for 1.
    fn unit(self, width: u32) -> f64 {
        f64::from((1 << (width - u32::from(self == Self::Signed))) - 1)
    }
}

/// NaN packs as zero.
pub fn pack_normalized(x: Expr, range: Range) -> Expr {
    let (width, least) = (32 / x.count(), if range == Range::Signed { -1.0 } else { 0.0 });
    let clamped = clamp(x.unless(is_nan(x), 0.0), x.literal(least), x.literal(1.0));
    let rounded = (clamped * range.unit(width)).op(Op::RoundEven, &[]);
    let fields = rounded.cast(Op::ConvertFToS, Scalar::I32) & ((1u32 << width) - 1);
    join(&fields.components(), width, Scalar::I32)
}

pub fn unpack_normalized(word: Expr, range: Range, count: u32) -> Expr {
    let (site, width) = (word.site, 32 / count);
    let fields = construct(site, site.vector_type(Scalar::I32, count), split(word, width));
    let scale = |fields| Expr::cast(fields, Op::ConvertSToF, Scalar::F32) / range.unit(width);
    match range {
        Range::Signed => at_least(scale((fields << (32 - width)).signed_shr(32 - width)), -1.0),
        Range::Unsigned => scale(fields & ((1u32 << width) - 1)),
    }
}

pub fn pack_halves(x: Expr) -> Expr {
    bitcast(flush(float_to_float(x, Scalar::F16, mode(x.site, Scalar::F16))), x.site.result())
}

pub fn unpack_halves(word: Expr) -> Expr {
    flush(bitcast(word, word.site.vector_type(Scalar::F16, 2))).cast(Op::FConvert, Scalar::F32)
}
