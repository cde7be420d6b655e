//! Lengths and directions, which must not overflow or underflow on the way to a result that does not.

use spirula_base::Result;
use spirula_ir::expand::Expr;
use spirula_ir::expand::composite::{construct, result};
use spirula_ir::expand::convert::float_to_float;
use spirula_ir::expand::float::{copy_sign, is_infinite};
use spirula_ir::{Op, Scalar};
use spirula_spirv::FPRoundingMode as Mode;

use crate::operands::{Instance, conform, is_float};

/// The components in `f64`, times a power of two that keeps their squares in range; their length
/// then; and that power.
fn scaled(parts: Vec<Expr>) -> (Vec<Expr>, Expr, Option<Expr>) {
    let scale = (parts[0].scalar() == Scalar::F64).then(|| {
        let largest = parts
            .iter()
            .map(|it| it.abs())
            .fold(parts[0].literal(0.0), |a, b| a.binary(Op::NMax, b));
        let (huge, tiny) = (largest.gt(2f64.powi(400)), largest.lt(2f64.powi(-400)));
        largest.literal(1.0).unless(huge, 2f64.powi(-600)).unless(tiny, 2f64.powi(600))
    });
    let widen =
        |x| scale.map_or_else(|| float_to_float(x, Scalar::F64, Mode::RTE), |scale| x * scale);
    let parts: Vec<_> = parts.into_iter().map(widen).collect();
    let squares = parts[1..].iter().fold(parts[0] * parts[0], |sum, &x| x.fma(x, sum));
    (parts, squares.sqrt(), scale)
}

fn norm(parts: Vec<Expr>) -> Expr {
    let format = parts[0].scalar();
    let (_, length, scale) = scaled(parts);
    scale.map_or_else(|| float_to_float(length, format, Mode::RTE), |scale| length / scale)
}

pub fn length(vector: Expr) -> Expr {
    norm(vector.components())
}

pub fn hypotenuse<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    norm(vec![x, y]).unless(is_infinite(x) | is_infinite(y), f64::INFINITY)
}

fn two<'e>(it: Instance<'e, '_>) -> Result<(Expr<'e>, Expr<'e>)> {
    let first = it.numbers(0, is_float)?;
    Ok((first, conform(it.value(1)?, first.ty())?))
}

pub fn distance<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    two(it).map(|(p, q)| length(p - q))
}

/// Zero stays, and infinite components outweigh the others.
pub fn normalize(vector: Expr) -> Expr {
    let has_infinity = is_infinite(vector).reduce(|a, b| a | b);
    let signs = (vector * 0.0).unless(is_infinite(vector), copy_sign(vector.literal(1.0), vector));
    let (parts, length, _) = scaled(vector.unless(has_infinity, signs).components());
    let unit = parts.into_iter().map(|x| float_to_float(x / length, vector.scalar(), Mode::RTE));
    construct(vector.site, vector.ty(), unit).unless(length.equals(0.0), vector)
}

/// A fourth component is zero.
pub fn cross<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (p, q) = two(it)?;
    if !matches!(conform(p, it.result()?)?.count(), 3 | 4) {
        return Err(it.mistake("takes vectors of 3 or 4 components"));
    }
    let (p, q) = (p.parts(), q.parts());
    let axes = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| p[a] * q[b] - p[b] * q[a]);
    Ok(result(it.site, axes.into_iter().chain([p[0].literal(0.0)]).take(p.len())))
}
