//! The circular functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use spirula_ir::expand::Expr;
use spirula_ir::expand::float::{copy_sign, is_finite, sign_bit};
use spirula_ir::expand::integer::{add_with_carry, unsigned_product};
use spirula_ir::{Op, Scalar};

use super::{Math, alternating, factorial, nearest};
use crate::emit::under;

/// Its parts add up to it within 2^-160.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
/// Up to here those are enough.
const NEAR: f64 = (1 << 30) as f64;
/// The bits of 2/π, from 64 before the point.
const TWO_OVER_PI: [u64; 20] = [
    0,
    0xA2F9_836E_4E44_1529,
    0xFC27_57D1_F534_DDC0,
    0xDB62_9599_3C43_9041,
    0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0,
    0x0649_2EEA_09D1_921C,
    0xFE1D_EB1C_B129_A73E,
    0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41,
    0x3991_D639_8353_39F4,
    0x9C84_5F8B_BDF9_283B,
    0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F,
    0x6D36_7ECF_27CB_09B7,
    0x4F46_3F66_9E5F_EA2D,
    0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA,
    0x6BFB_5FB1_1F8D_5D08,
    0x5603_3046_FC7B_6BAB,
];

impl Math {
    pub fn sin_cos<'e>(self, x: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
        let (site, a) = (x.site, x.abs());
        let (turns, quarters) = nearest(a, FRAC_2_PI);
        let rest = QUARTER_TURN.into_iter().fold(a, |rest, part| turns.fma(-part, rest));
        let ty = site.vector_type(Scalar::I64, 2);
        let both = |quarters, rest: Expr<'e>| {
            site.emit(Op::CompositeConstruct, ty, &[quarters, rest.bits()], &[])
        };
        let far = || {
            let (quarters, rest) = self.reduce_far(a);
            Ok(Some(both(quarters, rest)))
        };
        let reduced = under(a.gt(NEAR) & is_finite(a), Some(both(quarters, rest)), far);
        let reduced = reduced.ok().flatten().expect("both ways give a value");
        let (sine, cosine) =
            self.turned(reduced.part(0), reduced.part(1).cast(Op::Bitcast, Scalar::F64));
        (sine.unless(sign_bit(x), -sine), cosine)
    }

    /// Payne and Hanek's reduction: only 192 bits of 2/π bear on the angle of any one float.
    fn reduce_far<'e>(self, a: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
        let (bits, implied) = (a.bits(), 1u64 << 52);
        let (mantissa, position) = ((bits & (implied - 1)) | implied, (bits >> 52) - (1075 - 62));
        let (first, shift) = (position >> 6, position & 63);
        let candidates = if self.is_double { TWO_OVER_PI.len() - 3 } else { 3 };
        let words = [0, 1, 2, 3].map(|offset| {
            let table = TWO_OVER_PI[offset..][..candidates].iter().zip(0u64..);
            table.fold(bits.literal(0), |word, (&entry, at)| word.unless(first.equals(at), entry))
        });
        let window =
            [0, 1, 2].map(|at| (words[at] << shift) | (words[at + 1] >> 1 >> (shift ^ 63)));
        let (middle, high) = unsigned_product(mantissa, window[1]);
        let (middle, carry) = add_with_carry(middle, unsigned_product(mantissa, window[2]).1);
        let top = mantissa * window[0] + high + carry;
        // Both words of the fraction count as signed, so that one near a whole turn keeps its digits.
        let low = middle << 2;
        let fraction = [((top << 2) | (middle >> 62)) + (low >> 63), low];
        let [high, low] = fraction.map(|word| word.cast(Op::ConvertSToF, Scalar::F64));
        let unit = 2f64.powi(-64);
        ((top + (1u64 << 61)) >> 62, low.fma(unit, high) * (unit * FRAC_PI_2))
    }

    /// The sine and the cosine of some quarter turns and an angle of up to an eighth.
    fn turned<'e>(self, quarters: Expr<'e>, angle: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
        let square = angle * angle;
        let beyond = |first| {
            self.series(square, [5, 8], move |n| -alternating(n) / factorial(2 * n + first))
        };
        let (sine, cosine) = ((angle * square).fma(beyond(3), angle), square.fma(beyond(2), 1.0));
        let of = |quarters: Expr<'e>| {
            let unsigned = sine.unless((quarters & 1).equals(1), cosine);
            unsigned.unless((quarters & 2).equals(2), -unsigned)
        };
        (of(quarters), of(quarters + 1))
    }

    /// Of `x` half turns. A zero has the sign that OpenCL asks for.
    pub fn sin_cos_pi(self, x: Expr) -> (Expr, Expr) {
        let within = (x.abs() * 0.5).op(Op::Trunc, &[]).fma(-2.0, x.abs());
        let (turns, quarters) = nearest(within, 2.0);
        let (sine, cosine) = self.turned(quarters, turns.fma(-0.5, within) * PI);
        ((sine + 0.0).unless(sign_bit(x), -(sine + 0.0)), cosine + 0.0)
    }

    pub fn atan2<'e>(self, y: Expr<'e>, x: Expr<'e>) -> Expr<'e> {
        let (across, up) = (x.abs(), y.abs());
        let is_steep = across.lt(up);
        let slope = up.unless(is_steep, across) / across.unless(is_steep, up);
        let slope = slope.unless(across.equals(up), x.literal(1.0).unless(up.equals(0.0), 0.0));
        // The series is quick only up to a sixteenth of a turn.
        let is_far = slope.gt(SQRT_2 - 1.0);
        let t = slope.unless(is_far, (slope - 1.0) / (slope + 1.0));
        let beyond = self.series(t * t, [10, 20], |n| -alternating(n) / f64::from(2 * n + 3));
        let angle = (t * t * t).fma(beyond, t) + x.literal(0.0).unless(is_far, FRAC_PI_4);
        let angle = angle.unless(is_steep, FRAC_PI_2 - angle);
        copy_sign(angle.unless(sign_bit(x), PI - angle).abs(), y)
    }

    pub fn asin(self, x: Expr) -> Expr {
        self.atan2(x, x.fma(-x, 1.0).sqrt())
    }

    pub fn acos(self, x: Expr) -> Expr {
        self.atan2(x.fma(-x, 1.0).sqrt(), x)
    }
}
