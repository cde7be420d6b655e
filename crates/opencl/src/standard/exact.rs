//! The functions of floats whose results are exact.

use spirula_base::Result;
use spirula_ir::expand::Expr;
use spirula_ir::expand::convert::{at_least_f32, float_to_float, recast, resize};
use spirula_ir::expand::float::{
    self, copy_sign, is_finite, is_infinite, is_nan, mantissa_bits, sign_bit,
};
use spirula_ir::{Op, Scalar};
use spirula_spirv::FPRoundingMode as Mode;

use crate::emit::repeat_while;
use crate::operands::{Instance, is_float, is_integer};

/// Ties go away from zero.
pub fn round(x: Expr) -> Expr {
    let whole = x.abs().op(Op::Trunc, &[]);
    copy_sign(whole.unless((x.abs() - whole).ge(0.5), whole + 1.0), x)
}

/// `if_above` if `x` is further from zero than `y`, `if_below` if it is nearer, and else `tie`.
pub fn by_magnitude<'e>(
    tie: Expr<'e>,
    x: Expr<'e>,
    y: Expr<'e>,
    if_above: Expr<'e>,
    if_below: Expr<'e>,
) -> Expr<'e> {
    tie.unless(x.abs().gt(y.abs()), if_above).unless(x.abs().lt(y.abs()), if_below)
}

/// What is above the floor, which stays below 1, and the floor.
pub fn fraction(x: Expr) -> (Expr, Expr) {
    let (floor, below_one) = (x.op(Op::Floor, &[]), x.literal(1.0).map_bits(|bits| bits - 1));
    let rest = (x - floor).unless((x - floor).ge(1.0), below_one);
    (rest.unless(is_infinite(x) | x.equals(0.0), copy_sign(x.literal(0.0), x)), floor)
}

/// A significand from a half to one, and its exponent.
pub fn decompose(x: Expr) -> (Expr, Expr) {
    let ty = x.ty();
    let integers = x.site.types().shaped_like(ty, Scalar::I32);
    float::frexp(x, integers)
}

pub fn exponent(x: Expr) -> Expr {
    (decompose(x).1 - 1).unless(x.equals(0.0), i32::MIN).unless(!is_finite(x), i32::MAX)
}

pub fn exponent_as_float(x: Expr) -> Expr {
    let finite = (decompose(x).1 - 1).cast(Op::ConvertSToF, x.scalar());
    finite.unless(x.equals(0.0), f64::NEG_INFINITY).unless(!is_finite(x), x.abs())
}

/// A quiet NaN that holds a code.
pub fn nan<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (code, (format, _)) = (it.numbers(0, is_integer)?, it.result_shape()?);
    if !is_float(format) {
        return Err(it.mistake("gives floats"));
    }
    let quiet = 1u64 << (mantissa_bits(format) - 1);
    Ok(recast(
        (resize(code, format.stored()) & (quiet - 1)) | ((format.mask() >> 1) & !(quiet - 1)),
        format,
    ))
}

pub fn next_after<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    let goes_outward = x.lt(y) ^ sign_bit(x);
    let next = x.map_bits(|bits| (bits - 1).unless(goes_outward, bits + 1));
    let least = copy_sign(x.map_bits(|bits| bits.literal(1)), y);
    next.unless(x.equals(0.0), least).unless(x.equals(y) | is_nan(y), y).unless(is_nan(x), x)
}

/// C's `fmod`. A quotient that is too long for the format is taken off a mantissa at a time.
pub fn exact_remainder<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    at_least_f32([x, y], |[x, y]| {
        let (divisor, digits) = (y.abs(), mantissa_bits(x.scalar()) - 2);
        let is_long = |[left]: [Expr<'e>; 1]| {
            left.gt(divisor * 2f64.powi(digits)) & is_finite(left) & divisor.gt(0.0)
        };
        let shorten = |[left]: [Expr<'e>; 1]| {
            let shift = decompose(left).1 - decompose(divisor).1 - (digits - 1);
            Ok([float::remainder(left, float::ldexp(divisor, shift))])
        };
        let [left] = repeat_while([x.abs()], is_long, shorten).expect("the step cannot fail");
        float::remainder(copy_sign(left, x), y)
    })
}

/// IEEE's remainder, and the sign and the low seven bits of its quotient.
pub fn remainder_and_quotient<'e>(x: Expr<'e>, y: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    let wide = if x.scalar() == Scalar::F16 { Scalar::F32 } else { x.scalar() };
    let [a, b] = [x, y].map(|it| float_to_float(it.abs(), wide, Mode::RTE));
    let short = exact_remainder(a, b * 128.0);
    let left = float::remainder(short, b);
    let times = ((short - left) / b).op(Op::RoundEven, &[]);
    let quotient = times.unless(is_nan(times), 0.0).cast(Op::ConvertFToU, Scalar::I32);
    let rounds_up = left.gt(b - left) | (left.equals(b - left) & (quotient & 1).equals(1));
    let left = float_to_float(left.unless(rounds_up, left - b), x.scalar(), Mode::RTE);
    let quotient = quotient.unless(rounds_up, quotient + 1) & 127;
    (left.unless(sign_bit(x), -left), quotient.unless(sign_bit(x) ^ sign_bit(y), -quotient))
}
