//! Conversions to the nearest integer that a type has. OpenCL asks for them with a decoration.

use spirula_spirv::Decoration;

use super::convert::{resize, resize_signed, rounding_to_integer};
use super::float::is_nan;
use super::{Expr, Site};
use crate::{Op, Operation, Scalar};

pub fn is_asked_for(operation: &Operation) -> bool {
    operation.decorations.iter().any(|it| it.decoration == Decoration::SaturatedConversion)
}

/// The conversion of `site`, if it saturates.
pub fn conversion(site: Site) -> Option<Expr> {
    is_asked_for(site.operation).then(|| match (site.operation.op, site.arguments()) {
        (Op::UConvert, [x]) => integer(x, site.result_scalar(), [false; 2]),
        (Op::SConvert, [x]) => integer(x, site.result_scalar(), [true; 2]),
        (op, [x]) => float(x, op),
    })
}

/// `is_signed` is of the operand and then of the result.
pub fn integer(x: Expr, to: Scalar, is_signed: [bool; 2]) -> Expr {
    let greatest = to.mask() >> u32::from(is_signed[1]);
    let x = match is_signed {
        [true, false] => x.binary(Op::SMax, 0),
        [true, true] if to.bits() < x.width() => {
            x.binary(Op::SMax, !greatest).binary(Op::SMin, greatest)
        }
        _ => x,
    };
    match is_signed {
        [true, true] => resize_signed(x, to),
        _ => resize(x.binary(Op::UMin, greatest.min(x.scalar().mask())), to),
    }
}

fn float(x: Expr, op: Op) -> Expr {
    let x = if x.width() < 32 { x.cast(Op::FConvert, Scalar::F32) } else { x };
    let whole = x.op(rounding_to_integer(x.site).unwrap_or(Op::Trunc), &[]);
    whole_float(whole, x.site.result_scalar(), op == Op::ConvertFToS)
}

/// NaN gives zero. Only a value that is in range is converted, since a device allows no other.
pub(crate) fn whole_float(whole: Expr, to: Scalar, is_signed: bool) -> Expr {
    let op = if is_signed { Op::ConvertFToS } else { Op::ConvertFToU };
    let greatest = to.mask() >> u32::from(is_signed);
    let end = 2f64.powi(greatest.count_ones() as i32);
    let (is_high, is_low) = (whole.ge(end), whole.lt(if is_signed { -end } else { 0.0 }));
    let inside = whole.unless(is_high | is_low | is_nan(whole), 0.0).cast(op, to);
    inside.unless(is_high, greatest).unless(is_low, !greatest)
}
