//! Exponentials, logarithms and the hyperbolic functions, in `f32`.
//!
//! Each polynomial lists its coefficients from the constant up. They minimise the greatest relative
//! error over the stated interval: Lawson's iteration on 2,000 Chebyshev points, rounding one
//! coefficient to `f32` and fitting the higher ones again. The stated error is before any rounding.

use std::f64::consts::{LN_2, LOG2_E};

use spirula_base::Error;

use super::Expr;
use super::convert::{at_least_f32, retype};
use super::float::{at_least, at_most, copy_sign, least_normal};
use crate::{Op, Scalar};

/// `e^r` for `|r| <= ln 2`, within 1.4e-8.
const EXP: [f64; 8] =
    [1.0, 1.0, 0.50000036, 0.16666618, 0.041661233, 0.008335936, 0.0014104671, 0.0001962938];
/// `2^r` for `|r| <= 1`, within 1.3e-8. In `f32` it is exact at -1, 0 and 1.
const EXP2: [f64; 8] = [
    1.0,
    0.693147242,
    0.24022669,
    0.05550366,
    0.009616844,
    0.0013341717,
    0.00015645294,
    1.4917215e-5,
];
/// `(e^r - 1) / r` for `|r| <= ln 2 / 2`, within 1.4e-8.
const EXP_MINUS_ONE: [f64; 6] =
    [1.0, 0.49999997, 0.16666546, 0.04166744, 0.008366251, 0.0013870278];
/// `ln(1 + f) / f` for `1 + f` within a factor of `√2` of 1, within 3e-8.
const LOG: [f64; 9] = [
    1.0,
    -0.4999999,
    0.33333948,
    -0.25001782,
    0.19962151,
    -0.16570109,
    0.14916925,
    -0.1430936,
    0.087394305,
];
/// `log2(1 + f) / f` on the same interval, within 2.8e-8.
const LOG2: [f64; 9] = [
    LOG2_E,
    -0.7213474,
    0.48090896,
    -0.36070058,
    0.2879535,
    -0.23901485,
    0.21548076,
    -0.2067875,
    0.1258435,
];

/// Adding this rounds to an integer, and leaves that integer in the low bits of the sum.
pub const ROUNDER: f64 = (3 << 22) as f64;
/// As [`ROUNDER`], but the low bits hold the integer as a biased exponent.
const EXPONENT_ROUNDER: f64 = ROUNDER + 127.0;

/// Applies an approximation, which `GLSL.std.450` defines for `f16` and `f32` only.
pub fn approximate<'e, const N: usize>(
    arguments: [Expr<'e>; N],
    formula: impl FnOnce([Expr<'e>; N]) -> Expr<'e>,
) -> Expr<'e> {
    let x = arguments[0];
    if x.scalar() == Scalar::F64 {
        let op = x.site.operation.op;
        x.site.refuse(Error::invalid(format!("{op} takes f16 or f32, not f64")));
        return x;
    }
    at_least_f32(arguments, formula)
}

pub fn polynomial<'e>(x: Expr<'e>, coefficients: &[f64]) -> Expr<'e> {
    let (&highest, others) = coefficients.split_last().expect("a polynomial has coefficients");
    others.iter().rev().fold(x.literal(highest), |sum, &coefficient| sum.fma(x, coefficient))
}

/// Splits `x` into `n * step + r` with the least `r`, and gives `2^n` and `r`.
fn reduce(x: Expr, step: f64) -> (Expr, Expr) {
    let rounded = x.fma(1.0 / step, EXPONENT_ROUNDER);
    (rounded.map_bits(|bits| bits << 23), (rounded - EXPONENT_ROUNDER).fma(-step, x))
}

/// `factor * 2^(x / octave)`. Taking two octaves at a time lets one scale, applied twice, reach both
/// the subnormals and infinity. At the lower limit the scale is zero, so nothing has to underflow.
fn exponential<'e>(x: Expr<'e>, octave: f64, coefficients: &[f64], factor: f64) -> Expr<'e> {
    let limit = 254.0 * octave;
    let (scale, r) = reduce(at_most(at_least(x, -limit), limit), 2.0 * octave);
    polynomial(r, coefficients) * scale * if factor == 1.0 { scale } else { scale * factor }
}

pub fn exp(x: Expr) -> Expr {
    exponential(x, LN_2, &EXP, 1.0)
}

pub fn exp2(x: Expr) -> Expr {
    exponential(x, 1.0, &EXP2, 1.0)
}

/// `e^(rate * x) - 1`, for a power of two as `rate` and a product from 0 to 80.
fn exp_minus_one(x: Expr, rate: f64) -> Expr {
    let (scale, r) = reduce(x, LN_2 / rate);
    let coefficients: Vec<_> =
        EXP_MINUS_ONE.iter().zip(1..).map(|(c, n)| c * rate.powi(n)).collect();
    scale.fma(r * polynomial(r, &coefficients), scale - 1.0)
}

/// The logarithm by `formula`, which takes the `n` and `f` of `x = 2^n * (1 + f)`.
fn logarithm<'e>(x: Expr<'e>, formula: fn(Expr<'e>, Expr<'e>) -> Expr<'e>) -> Expr<'e> {
    let start = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let subnormal = x.lt(least_normal(Scalar::F32));
    let bits = x.unless(subnormal, x * 2f64.powi(23)).bits();
    let offset = bits - bits.literal(start).unless(subnormal, start + (23 << 23));
    let n = offset.signed_shr(23).cast(Op::ConvertSToF, Scalar::F32);
    let f = retype((offset & 0x7F_FFFF) + start, x.ty()) - 1.0;
    let outside = x.literal(f64::NAN).unless(x.equals(0.0), f64::NEG_INFINITY);
    outside.unless(x.gt(0.0), formula(n, f).unless(x.equals(f64::INFINITY), x))
}

pub fn log(x: Expr) -> Expr {
    logarithm(x, |n, f| n.fma(LN_2, f * polynomial(f, &LOG)))
}

pub fn log2(x: Expr) -> Expr {
    logarithm(x, |n, f| f.fma(polynomial(f, &LOG2), n))
}

/// `ln(1 + x)` for `x >= 0`, with what the addition rounds away put back.
fn log_one_plus(x: Expr) -> Expr {
    let sum = x + 1.0;
    log(sum) + ((x - (sum - 1.0)) / sum).unless(x.equals(f64::INFINITY), 0.0)
}

/// Small constant powers are products, as in GPU compilers: kernels rely on that for a negative `x`.
pub fn pow<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    match y.known().map(|bits| f32::from_bits(bits as u32)) {
        Some(1.0) => x,
        Some(2.0) => x * x,
        Some(3.0) => x * x * x,
        Some(4.0) => {
            let square = x * x;
            square * square
        }
        _ => exp2(y * log2(x)).unless(y.equals(0.0), 1.0),
    }
}

pub fn sinh(x: Expr) -> Expr {
    let a = x.abs();
    let (half, grown) = (exponential(a, LN_2, &EXP, 0.5), exp_minus_one(a, 1.0));
    let small = (grown + grown / (grown + 1.0)) * 0.5;
    let magnitude = (half - 0.25 / half).unless(a.lt(2.0), small);
    // Halving would round a subnormal.
    copy_sign(magnitude.unless(a.lt(1e-4), a), x)
}

pub fn cosh(x: Expr) -> Expr {
    let half = exponential(x.abs(), LN_2, &EXP, 0.5);
    half + 0.25 / half
}

/// From 10 on the result rounds to 1.
pub fn tanh(x: Expr) -> Expr {
    let grown = exp_minus_one(at_most(x.abs(), 10.0), 2.0);
    copy_sign(grown / (grown + 2.0), x)
}

/// `ln(1 + excess)`, where `excess + 1` tends to `2x` and may overflow.
fn area<'e>(x: Expr<'e>, excess: Expr<'e>) -> Expr<'e> {
    let large = x.gt(2f64.powi(26));
    log_one_plus(excess.unless(large, x)) + x.literal(0.0).unless(large, LN_2)
}

pub fn asinh(x: Expr) -> Expr {
    let a = x.abs();
    copy_sign(area(a, a.fma(a / (a.fma(a, 1.0).sqrt() + 1.0), a)), x)
}

pub fn acosh(x: Expr) -> Expr {
    let above = x - 1.0;
    area(x, above.sqrt().fma((x + 1.0).sqrt(), above))
}

pub fn atanh(x: Expr) -> Expr {
    let a = x.abs();
    copy_sign(log_one_plus((a + a) / (1.0 - a)) * 0.5, x)
}
