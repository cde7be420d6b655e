//! Float functions that need no approximation: classes, signs, remainders, ranges and exponents.

use super::Expr;
use super::convert::{at_least_f32, resize_signed, retype};
use super::integer::clamp_signed;
use super::rounding::{multiply, subtract};
use crate::{Op, Scalar, TypeId};

/// How many bits the stored mantissa has.
pub fn mantissa_bits(format: Scalar) -> i32 {
    match format {
        Scalar::F16 => 10,
        Scalar::F32 => 23,
        _ => 52,
    }
}

/// What is added to the stored exponent.
fn bias(format: Scalar) -> i32 {
    (1 << (format.bits() as i32 - mantissa_bits(format) - 2)) - 1
}

pub fn least_normal(format: Scalar) -> f64 {
    2f64.powi(1 - bias(format))
}

pub fn is_nan(x: Expr) -> Expr {
    !x.equals(x)
}

pub fn is_infinite(x: Expr) -> Expr {
    x.abs().equals(f64::INFINITY)
}

pub fn is_finite(x: Expr) -> Expr {
    x.abs().lt(f64::INFINITY)
}

/// Whether the sign bit is set, as it is in -0.
pub fn sign_bit(x: Expr) -> Expr {
    x.bits().signed_lt(0)
}

/// Gives `magnitude`, which must have no sign, that of `sign`.
pub fn copy_sign<'e>(magnitude: Expr<'e>, sign: Expr<'e>) -> Expr<'e> {
    magnitude.map_bits(|bits| bits | (sign.bits() & (1u64 << (sign.width() - 1))))
}

pub fn sign(x: Expr) -> Expr {
    x.literal(0.0).unless(x.gt(0.0), 1.0).unless(x.lt(0.0), -1.0)
}

/// Limits `x` but keeps NaN, in the form that is one instruction.
pub fn at_most(x: Expr, limit: f64) -> Expr {
    x.unless(x.gt(limit), limit)
}

pub fn at_least(x: Expr, limit: f64) -> Expr {
    x.unless(x.lt(limit), limit)
}

/// `NMin` or `NMax`, which is cheapest with a constant first.
pub fn extreme<'e>(op: Op, a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    if b.value.constant().is_some() { b.binary(op, a) } else { a.binary(op, b) }
}

pub fn clamp<'e>(x: Expr<'e>, least: Expr<'e>, greatest: Expr<'e>) -> Expr<'e> {
    extreme(Op::NMin, extreme(Op::NMax, x, least), greatest)
}

/// The remainder with the sign of `x`. It is exact while the quotient is an exact integer.
pub fn remainder<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    at_least_f32([x, y], |[x, y]| {
        let (a, b) = (x.abs(), y.abs());
        let left = (a / b).op(Op::Trunc, &[]).fma(-b, a);
        // The division may have rounded up to an integer.
        copy_sign(left.unless(left.lt(0.0), left + b).abs(), x).unless(a.lt(b), x)
    })
}

/// The remainder with the sign of `y`.
pub fn modulo<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    let left = remainder(x, y);
    let opposed = (sign_bit(x) ^ sign_bit(y)) & !left.equals(0.0);
    copy_sign(left.unless(opposed, left + y).abs(), y)
}

pub fn fract(x: Expr) -> Expr {
    subtract(x, x.op(Op::Floor, &[]))
}

pub fn mix<'e>(x: Expr<'e>, y: Expr<'e>, a: Expr<'e>) -> Expr<'e> {
    y.fma(a, x * (1.0 - a))
}

pub fn smooth_step<'e>(low: Expr<'e>, high: Expr<'e>, x: Expr<'e>) -> Expr<'e> {
    let t = clamp((x - low) / (high - low), x.literal(0.0), x.literal(1.0));
    t * t * t.fma(-2.0, 3.0)
}

/// The fraction and the whole part, each with the sign of `x`.
pub fn modf(x: Expr) -> (Expr, Expr) {
    let whole = x.op(Op::Trunc, &[]);
    (copy_sign((x - whole).abs().unless(is_infinite(x), 0.0), x), whole)
}

/// A significand from a half to one, and a 32-bit exponent. Zero, infinity and NaN stay, with 0.
fn decompose(x: Expr) -> (Expr, Expr) {
    let (mantissa, half) = (mantissa_bits(x.scalar()), bias(x.scalar()) - 1);
    let subnormal = x.abs().lt(least_normal(x.scalar()));
    let normal = x.unless(subnormal, x * 2f64.powi(mantissa));
    let stored = normal.abs().bits() >> mantissa;
    let significand = normal.map_bits(|bits| bits - ((stored - half) << mantissa));
    let exponent = stored - stored.literal(half).unless(subnormal, half + mantissa);
    let special = x.equals(0.0) | !is_finite(x);
    (significand.unless(special, x), resize_signed(exponent, Scalar::I32).unless(special, 0))
}

/// The significand, and the exponent as integers of type `exponent_type`.
pub fn frexp(x: Expr, exponent_type: TypeId) -> (Expr, Expr) {
    let (significand, exponent) = decompose(x);
    (significand, retype(resize_signed(exponent, x.site.scalar_of(exponent_type)), exponent_type))
}

/// Scales in two steps, of which the first is exact.
pub fn ldexp<'e>(x: Expr<'e>, shift: Expr<'e>) -> Expr<'e> {
    let (mantissa, bias) = (mantissa_bits(x.scalar()), bias(x.scalar()));
    let power_of_two = |n: Expr<'e>| {
        retype((resize_signed(n, Scalar::Int(x.width() as u8)) + bias) << mantissa, x.ty())
    };
    let shift = resize_signed(shift, Scalar::Int(shift.width().max(32) as u8));
    let shift = resize_signed(clamp_signed(shift, -4 * bias, 4 * bias), Scalar::I32);
    let (significand, exponent) = decompose(x);
    let exponent = clamp_signed(exponent + shift, -2 * (bias - 2), 2 * (bias - 2));
    let half = exponent.signed_shr(1);
    multiply(significand * power_of_two(half), power_of_two(exponent - half))
}
