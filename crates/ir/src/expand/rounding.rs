//! Arithmetic that obeys the rounding mode, built from primitives that round to nearest.
//!
//! The nearest result is either right or one step from it, and the sign of its error, which can be
//! computed exactly, tells which. Adjacent floats have adjacent bits, up to and including infinity.

use spirula_spirv::FPRoundingMode as Mode;

use super::controls::mode;
use super::convert::float_to_float;
use super::float::{is_finite, is_nan, sign_bit};
use super::{Expr, Site};
use crate::{Op, Scalar};

/// Rounds as `mode` says, given where the magnitude of `nearest` is `above` or `below` the exact one.
pub fn correct<'e>(nearest: Expr<'e>, mode: Mode, above: Expr<'e>, below: Expr<'e>) -> Expr<'e> {
    let outward = match mode {
        Mode::RTP => !sign_bit(nearest),
        Mode::RTN => sign_bit(nearest),
        _ => return step_inward(nearest, above),
    };
    step_inward(nearest, above & !outward).map_bits(|bits| bits.unless(below & outward, bits + 1))
}

fn step_inward<'e>(x: Expr<'e>, condition: Expr<'e>) -> Expr<'e> {
    x.map_bits(|bits| bits.unless(condition, bits - 1))
}

/// Converts to a narrower float.
pub fn narrow(x: Expr, to: Scalar, mode: Mode) -> Expr {
    let x = if (x.scalar(), to) == (Scalar::F64, Scalar::F16) { round_to_odd(x) } else { x };
    let nearest = x.cast(Op::FConvert, to);
    if mode == Mode::RTE {
        return nearest;
    }
    let (rounded, exact) = (nearest.cast(Op::FConvert, x.scalar()).abs(), x.abs());
    correct(nearest, mode, rounded.gt(exact), rounded.lt(exact))
}

/// An `f32` whose last bit records that something was cut off, so that it can be rounded again.
pub fn round_to_odd(x: Expr) -> Expr {
    let truncated = narrow(x, Scalar::F32, Mode::RTZ);
    let inexact = truncated.cast(Op::FConvert, Scalar::F64).abs().lt(x.abs());
    truncated.map_bits(|bits| bits.unless(inexact, bits | 1))
}

pub fn truncates(x: Expr) -> bool {
    mode(x.site, x.scalar()) == Mode::RTZ
}

pub fn add<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    if truncates(a) { truncated_sum(a, b) } else { a + b }
}

pub fn subtract<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    if truncates(a) { truncated_sum(a, -b) } else { a - b }
}

pub fn multiply<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let product = a * b;
    if !truncates(a) {
        return product;
    }
    // An error too small to represent still leaves its sign on the zero.
    let error = a.abs().fma(b.abs(), -product.abs());
    step_inward(product, sign_bit(error) & !is_nan(error))
}

/// `a * b + c`, rounded once at every width.
pub fn fused<'e>(a: Expr<'e>, b: Expr<'e>, c: Expr<'e>) -> Expr<'e> {
    let (format, mode) = (a.scalar(), mode(a.site, a.scalar()));
    match (format, mode) {
        (Scalar::F32 | Scalar::F64, Mode::RTE) => a.fma(b, c),
        (Scalar::F64, _) => truncated_fma(a, b, c),
        // The product is exact in `f64`, and so is any sum that comes near a tie in `f16`.
        _ => {
            let [a, b, c] = [a, b, c].map(|x| float_to_float(x, Scalar::F64, mode));
            let sum = if mode == Mode::RTZ { truncated_sum(a * b, c) } else { a.fma(b, c) };
            narrow(sum, format, mode)
        }
    }
}

/// An `FAdd`, `FSub`, `FMul` or `Fma` that rounds toward zero.
pub fn toward_zero(site: Site) -> Option<Expr> {
    let [a, b] = site.arguments();
    truncates(a).then(|| match site.operation.op {
        Op::FAdd => add(a, b),
        Op::FSub => subtract(a, b),
        Op::FMul => multiply(a, b),
        _ => fused(a, b, site.arguments::<3>()[2]),
    })
}

/// The nearest sum and its exact error, by Dekker's method. Overflow gives an infinite error.
fn sum_and_error<'e>(a: Expr<'e>, b: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    let swap = a.abs().lt(b.abs());
    let (large, small) = (a.unless(swap, b), b.unless(swap, a));
    let sum = a + b;
    (sum, small - (sum - large))
}

/// Whether the magnitude of `nearest` is above that of `nearest + error`.
fn overshoots<'e>(nearest: Expr<'e>, error: Expr<'e>) -> Expr<'e> {
    (nearest.gt(0.0) & error.lt(0.0)) | (nearest.lt(0.0) & error.gt(0.0))
}

fn truncated_sum<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let (sum, error) = sum_and_error(a, b);
    step_inward(sum, overshoots(sum, error))
}

/// The error is that of Boldo and Muller, "Exact and Approximated Error of the FMA" (2011).
/// It is exact unless the product overflows or its low half underflows.
fn truncated_fma<'e>(a: Expr<'e>, b: Expr<'e>, c: Expr<'e>) -> Expr<'e> {
    let (nearest, product) = (a.fma(b, c), a * b);
    let (low, lowest) = sum_and_error(c, a.fma(b, -product));
    let (high, middle) = sum_and_error(product, low);
    let error = (high - nearest) + middle + lowest;
    let overflow = is_finite(a) & is_finite(b) & is_finite(c) & !is_finite(nearest);
    step_inward(nearest, overshoots(nearest, error) | overflow)
}
