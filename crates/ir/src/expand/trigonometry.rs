//! The circular functions and their inverses, in `f32`.
//!
//! The polynomials are in the square of the argument, and were fitted as those of the exponentials.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, PI};

use super::Expr;
use super::exponential::{ROUNDER, polynomial};
use super::float::{at_least, at_most, copy_sign, sign_bit};

/// `sin(r) / r` for `|r| <= 1.58`, within 6.7e-9.
const SIN: [f64; 5] = [1.0, -0.1666666, 0.0083330665, -0.0001980944, 2.6051405e-6];
/// `cos(r)` on the same interval, with an absolute error of 4.8e-10.
const COS: [f64; 6] = [1.0, -0.5, 0.041666657, -0.0013888583, 2.4769923e-5, -2.6202198e-7];
/// `atan(t) / t` for `|t| <= 1`, within 1.7e-8.
const ATAN: [f64; 9] = [
    1.0,
    -0.33333153,
    0.19993769,
    -0.14211024,
    0.10665893,
    -0.075519934,
    0.043209426,
    -0.01636652,
    0.0029203598,
];

/// The `f32` below π. With both parts of π positive, subtracting no turns leaves -0 as it is.
const PI_HIGH: f64 = f32::from_bits(0x4049_0FDA) as f64;
const PI_LOW: f64 = PI - PI_HIGH;

/// Splits `x` into `n * π + r` with the least `r`, and gives a float whose last bit is that of `n`, and `r`.
/// The first subtraction is exact.
fn reduce(x: Expr) -> (Expr, Expr) {
    let rounded = x.fma(FRAC_1_PI, ROUNDER);
    let n = rounded - ROUNDER;
    (rounded, n.fma(-PI_LOW, n.fma(-PI_HIGH, x)))
}

/// A function that changes sign every half turn. It stays bounded where the reduction fails.
fn periodic(x: Expr, near_zero: fn(Expr) -> Expr) -> Expr {
    let (half_turns, r) = reduce(x);
    let bounded = at_most(at_least(near_zero(r), -1.0), 1.0);
    bounded.map_bits(|bits| bits ^ (half_turns.bits() << 31))
}

fn sin_near_zero(r: Expr) -> Expr {
    r * polynomial(r * r, &SIN)
}

pub fn sin(x: Expr) -> Expr {
    periodic(x, sin_near_zero)
}

pub fn cos(x: Expr) -> Expr {
    periodic(x, |r| polynomial(r * r, &COS))
}

/// The cosine is the sine of the distance to the pole, which keeps its relative precision there.
pub fn tan(x: Expr) -> Expr {
    let r = at_most(at_least(reduce(x).1, -2.0), 2.0);
    sin_near_zero(r) / sin_near_zero((PI_HIGH / 2.0 - r.abs()) + PI_LOW / 2.0)
}

/// Zeros and infinities give what IEEE 754 says.
pub fn atan2<'e>(y: Expr<'e>, x: Expr<'e>) -> Expr<'e> {
    let (across, up) = (x.abs(), y.abs());
    let steep = across.lt(up);
    let slope = up.unless(steep, across) / across.unless(steep, up);
    let t = slope.unless(across.equals(up), x.literal(1.0).unless(up.equals(0.0), 0.0));
    let angle = t * polynomial(t * t, &ATAN);
    let angle = angle.unless(steep, FRAC_PI_2 - angle);
    copy_sign(angle.unless(sign_bit(x), PI - angle), y)
}

/// The other side of a right triangle with hypotenuse 1.
fn leg(x: Expr) -> Expr {
    x.fma(-x, 1.0).sqrt()
}

pub fn asin(x: Expr) -> Expr {
    atan2(x, leg(x))
}

pub fn acos(x: Expr) -> Expr {
    atan2(leg(x), x)
}
