//! `OpenCL.std`. Each instruction is one line of [`meaning`], in terms of the IR's rows.

mod exact;
mod geometry;
mod integers;
mod math;
mod vectors;

use std::f64::consts::{LN_10, LOG10_E, PI};

use spirula_base::{Error, Result};
use spirula_ir::expand::composite::construct;
use spirula_ir::expand::convert::at_least_f32;
use spirula_ir::expand::{Expr, exponential, float, integer, trigonometry};
use spirula_ir::{Op, Scalar, TypeId};
pub use spirula_spirv::grammar::extended::opencl_std_100::OpenclStd100 as Instruction;

pub use self::exact::exact_remainder;
use self::math::Math;
use crate::memory::access::Manner;
use crate::memory::step_by;
use crate::operands::{Instance, conform, is_float, is_integer};

/// Of one component. One with fewer operands gets its first again.
type Formula = for<'e> fn(Expr<'e>, Expr<'e>, Expr<'e>) -> Expr<'e>;
/// Of one component in `f64`, as precise as the result needs.
type Approximation = for<'e> fn(Math, Expr<'e>, Expr<'e>) -> Expr<'e>;

enum Meaning {
    /// The operands are floats of the result's type.
    Floats(Formula),
    Integers(Formula),
    Wide(Approximation),
    /// In `f32` by the first, and for `f64` by the second.
    ByWidth(Formula, Approximation),
    /// A float and an integer.
    WithInteger(Formula),
    /// Gives one result, and stores another through its last operand.
    TwoResults(for<'e> fn(Expr<'e>, Expr<'e>) -> (Expr<'e>, Expr<'e>)),
    Whole(for<'e> fn(Instance<'e, '_>) -> Result<Expr<'e>>),
    Effect(fn(Instance) -> Result<()>),
}

fn meaning(instruction: Instruction) -> Option<Meaning> {
    use Instruction as I;
    use Meaning::*;
    fn row(op: Op, x: Expr) -> Expr {
        x.op(op, &[])
    }
    Some(match instruction {
        I::fabs => Floats(|x, _, _| x.abs()),
        I::ceil => Floats(|x, _, _| row(Op::Ceil, x)),
        I::floor => Floats(|x, _, _| row(Op::Floor, x)),
        I::trunc => Floats(|x, _, _| row(Op::Trunc, x)),
        I::rint => Floats(|x, _, _| row(Op::RoundEven, x)),
        I::round => Floats(|x, _, _| exact::round(x)),
        I::copysign => Floats(|x, y, _| float::copy_sign(x.abs(), y)),
        I::fdim => Floats(|x, y, _| (x - y).unless(x.le(y), 0.0)),
        I::fma => Floats(|a, b, c| a.op(Op::FmaKHR, &[b, c])),
        I::mad => Floats(|a, b, c| a.fma(b, c)),
        I::fmax | I::fmax_common => Floats(|x, y, _| float::extreme(Op::NMax, x, y)),
        I::fmin | I::fmin_common => Floats(|x, y, _| float::extreme(Op::NMin, x, y)),
        I::maxmag => Floats(|x, y, _| exact::by_magnitude(x.binary(Op::NMax, y), x, y, x, y)),
        I::minmag => Floats(|x, y, _| exact::by_magnitude(x.binary(Op::NMin, y), x, y, y, x)),
        I::fmod => Floats(|x, y, _| exact_remainder(x, y)),
        I::remainder => Floats(|x, y, _| exact::remainder_and_quotient(x, y).0),
        I::nextafter => Floats(|x, y, _| exact::next_after(x, y)),
        I::logb => Floats(|x, _, _| exact::exponent_as_float(x)),
        I::sqrt | I::half_sqrt | I::native_sqrt => Floats(|x, _, _| x.sqrt()),
        I::rsqrt | I::half_rsqrt | I::native_rsqrt => Floats(|x, _, _| row(Op::InverseSqrt, x)),
        I::half_divide | I::native_divide => Floats(|x, y, _| x / y),
        I::half_recip | I::native_recip => Floats(|x, _, _| 1.0 / x),
        I::ldexp => WithInteger(|x, n, _| float::ldexp(x, n)),
        I::fract => TwoResults(|x, _| exact::fraction(x)),
        I::modf => TwoResults(|x, _| float::modf(x)),
        I::frexp => TwoResults(|x, _| exact::decompose(x)),
        I::remquo => TwoResults(exact::remainder_and_quotient),
        I::ilogb => Whole(|it| it.numbers(0, is_float).map(exact::exponent)),
        I::nan => Whole(exact::nan),

        I::fclamp => Floats(float::clamp),
        I::degrees => Floats(|x, _, _| at_least_f32([x], |[x]| x * (180.0 / PI))),
        I::radians => Floats(|x, _, _| at_least_f32([x], |[x]| x * (PI / 180.0))),
        I::mix => Floats(|x, y, a| (y - x).fma(a, x)),
        I::step => Floats(|edge, x, _| edge.binary(Op::Step, x)),
        I::smoothstep => Floats(|low, high, x| low.op(Op::SmoothStep, &[high, x])),
        I::sign => Floats(|x, _, _| float::sign(x).unless(x.equals(0.0), x)),

        I::exp => ByWidth(|x, _, _| Math::SINGLE.exp(x), |m, x, _| m.exp(x)),
        I::half_exp | I::native_exp => ByWidth(|x, _, _| row(Op::Exp, x), |m, x, _| m.exp(x)),
        I::exp2 | I::half_exp2 | I::native_exp2 => {
            ByWidth(|x, _, _| row(Op::Exp2, x), |m, x, _| m.exp2(x))
        }
        I::exp10 => Wide(|m, x, _| m.exp10(x)),
        I::half_exp10 | I::native_exp10 => {
            ByWidth(|x, _, _| row(Op::Exp, x * LN_10), |m, x, _| m.exp10(x))
        }
        I::expm1 => Wide(|m, x, _| m.exp_minus_one(x)),
        I::log | I::half_log | I::native_log => {
            ByWidth(|x, _, _| row(Op::Log, x), |m, x, _| m.log(x).high)
        }
        I::log2 | I::half_log2 | I::native_log2 => {
            ByWidth(|x, _, _| row(Op::Log2, x), |m, x, _| m.log2(x))
        }
        I::log10 => Wide(|m, x, _| m.log10(x)),
        I::half_log10 | I::native_log10 => {
            ByWidth(|x, _, _| row(Op::Log, x) * LOG10_E, |m, x, _| m.log10(x))
        }
        I::log1p => Wide(|m, x, _| m.log_one_plus(x)),
        I::pow => Wide(Math::pow),
        I::powr => Wide(Math::power_of_positive),
        I::half_powr | I::native_powr => {
            ByWidth(|x, y, _| exponential::pow(x, y), Math::power_of_positive)
        }
        I::pown => WithInteger(|x, n, _| Math::widened(x, n, Math::pow)),
        I::rootn => WithInteger(|x, n, _| Math::widened(x, n, Math::root)),
        I::cbrt => Wide(|m, x, _| m.cube_root(x)),
        I::hypot => Floats(|x, y, _| geometry::hypotenuse(x, y)),
        I::sinh => Wide(|m, x, _| m.sinh(x)),
        I::cosh => Wide(|m, x, _| m.cosh(x)),
        I::tanh => ByWidth(|x, _, _| row(Op::Tanh, x), |m, x, _| m.tanh(x)),
        I::asinh => ByWidth(|x, _, _| row(Op::Asinh, x), |m, x, _| m.asinh(x)),
        I::acosh => ByWidth(|x, _, _| row(Op::Acosh, x), |m, x, _| m.acosh(x)),
        I::atanh => ByWidth(|x, _, _| row(Op::Atanh, x), |m, x, _| m.atanh(x)),
        I::sin | I::half_sin => Wide(|m, x, _| m.sin_cos(x).0),
        I::cos | I::half_cos => Wide(|m, x, _| m.sin_cos(x).1),
        I::tan | I::half_tan => Wide(|m, x, _| math::ratio(m.sin_cos(x))),
        I::native_sin => ByWidth(|x, _, _| row(Op::Sin, x), |m, x, _| m.sin_cos(x).0),
        I::native_cos => ByWidth(|x, _, _| row(Op::Cos, x), |m, x, _| m.sin_cos(x).1),
        I::native_tan => ByWidth(|x, _, _| row(Op::Tan, x), |m, x, _| math::ratio(m.sin_cos(x))),
        I::sincos => TwoResults(|x, _| Math::widened_twice(x, Math::sin_cos)),
        I::sinpi => Wide(|m, x, _| m.sin_cos_pi(x).0),
        I::cospi => Wide(|m, x, _| m.sin_cos_pi(x).1),
        I::tanpi => Wide(|m, x, _| math::ratio(m.sin_cos_pi(x))),
        I::asin => ByWidth(|x, _, _| row(Op::Asin, x), |m, x, _| m.asin(x)),
        I::acos => ByWidth(|x, _, _| row(Op::Acos, x), |m, x, _| m.acos(x)),
        I::atan => ByWidth(|x, _, _| row(Op::Atan, x), |m, x, _| m.atan2(x, x.literal(1.0))),
        I::atan2 => ByWidth(|y, x, _| trigonometry::atan2(y, x), Math::atan2),
        I::asinpi => Wide(|m, x, _| m.asin(x) / PI),
        I::acospi => Wide(|m, x, _| m.acos(x) / PI),
        I::atanpi => Wide(|m, x, _| m.atan2(x, x.literal(1.0)) / PI),
        I::atan2pi => Wide(|m, y, x| m.atan2(y, x) / PI),
        I::erf => Wide(|m, x, _| m.error_functions(x).0),
        I::erfc => Wide(|m, x, _| m.error_functions(x).1),
        I::tgamma => Wide(|_, x, _| math::gamma(x)),
        I::lgamma => Wide(|_, x, _| math::log_gamma(x).0),
        I::lgamma_r => TwoResults(|x, _| Math::widened_twice(x, |_, x| math::log_gamma(x))),

        I::cross => Whole(geometry::cross),
        I::length | I::fast_length => Whole(|it| it.numbers(0, is_float).map(geometry::length)),
        I::distance | I::fast_distance => Whole(geometry::distance),
        I::normalize | I::fast_normalize => {
            Whole(|it| it.numbers(0, is_float).map(geometry::normalize))
        }

        I::u_abs => Integers(|x, _, _| x),
        I::s_abs => Integers(|x, _, _| integer::abs(x)),
        I::u_abs_diff => Integers(|x, y, _| (x - y).unless(x.lt(y), y - x)),
        I::s_abs_diff => Integers(|x, y, _| (x - y).unless(x.signed_lt(y), y - x)),
        I::u_add_sat => Integers(|x, y, _| integer::saturating_add(x, y)),
        I::s_add_sat => Integers(|x, y, _| integer::signed_saturating_add(x, y)),
        I::u_sub_sat => Integers(|x, y, _| x - x.binary(Op::UMin, y)),
        I::s_sub_sat => Integers(|x, y, _| !integer::signed_saturating_add(!x, y)),
        I::u_hadd => Integers(|x, y, _| (x & y) + ((x ^ y) >> 1)),
        I::s_hadd => Integers(|x, y, _| (x & y) + (x ^ y).signed_shr(1)),
        I::u_rhadd => Integers(|x, y, _| (x | y) - ((x ^ y) >> 1)),
        I::s_rhadd => Integers(|x, y, _| (x | y) - (x ^ y).signed_shr(1)),
        I::u_clamp => Integers(|x, low, high| x.op(Op::UClamp, &[low, high])),
        I::s_clamp => Integers(|x, low, high| x.op(Op::SClamp, &[low, high])),
        I::u_max => Integers(|x, y, _| x.binary(Op::UMax, y)),
        I::s_max => Integers(|x, y, _| x.binary(Op::SMax, y)),
        I::u_min => Integers(|x, y, _| x.binary(Op::UMin, y)),
        I::s_min => Integers(|x, y, _| x.binary(Op::SMin, y)),
        I::clz => Integers(|x, _, _| x.literal(x.width() - 1) - row(Op::FindUMsb, x)),
        I::ctz => Integers(|x, _, _| row(Op::BitCount, !x & (x - 1))),
        I::popcount => Integers(|x, _, _| row(Op::BitCount, x)),
        I::rotate => {
            Integers(|x, n, _| (x << (n & (x.width() - 1))) | (x >> (-n & (x.width() - 1))))
        }
        I::u_mul_hi => Integers(|x, y, _| integer::unsigned_product(x, y).1),
        I::s_mul_hi => Integers(|x, y, _| integer::signed_product(x, y).1),
        I::u_mad_hi => Integers(|x, y, z| integer::unsigned_product(x, y).1 + z),
        I::s_mad_hi => Integers(|x, y, z| integer::signed_product(x, y).1 + z),
        I::u_mad_sat => Integers(integers::saturating_multiply_add),
        I::s_mad_sat => Integers(integers::signed_saturating_multiply_add),
        I::u_mul24 | I::s_mul24 => Integers(|x, y, _| x * y),
        I::u_mad24 | I::s_mad24 => Integers(|x, y, z| x * y + z),
        I::u_upsample | I::s_upsample => Whole(integers::upsample),

        I::bitselect => Whole(vectors::select_bits),
        I::select => Whole(vectors::select),
        I::shuffle | I::shuffle2 => Whole(vectors::shuffle),
        I::vloadn => Whole(vectors::load),
        I::vload_half | I::vload_halfn => Whole(|it| vectors::load_halves(it, false)),
        I::vloada_halfn => Whole(|it| vectors::load_halves(it, true)),
        I::vstoren => Effect(vectors::store),
        I::vstore_half | I::vstore_half_r | I::vstore_halfn | I::vstore_halfn_r => {
            Effect(|it| vectors::store_halves(it, false))
        }
        I::vstorea_halfn | I::vstorea_halfn_r => Effect(|it| vectors::store_halves(it, true)),
        I::prefetch => Effect(|_| Ok(())),
        _ => return None,
    })
}

pub fn spell<'e>(it: Instance<'e, '_>, instruction: Instruction) -> Result<Option<Expr<'e>>> {
    let unknown = || {
        Error::unsupported(format!("the instruction {instruction} of OpenCL.std is not supported"))
    };
    let count = it.operands.len();
    let apply = |operands: &[Expr<'e>],
                 formula: &dyn Fn(Expr<'e>, Expr<'e>, Expr<'e>) -> Expr<'e>| {
        let each =
            |all: &[Expr<'e>]| formula(all[0], *all.get(1).unwrap_or(&all[0]), all[all.len() - 1]);
        componentwise(operands[0].ty(), operands, each)
    };
    Ok(Some(match meaning(instruction).ok_or_else(unknown)? {
        Meaning::Floats(formula) => apply(&alike(it, count, is_float)?, &formula),
        Meaning::Integers(formula) => apply(&alike(it, count, is_integer)?, &formula),
        Meaning::ByWidth(single, _) if it.result_shape()?.0 != Scalar::F64 => {
            apply(&alike(it, count, is_float)?, &|x, y, _| {
                at_least_f32([x, y], |[x, y]| single(x, y, y))
            })
        }
        Meaning::Wide(formula) | Meaning::ByWidth(_, formula) => {
            apply(&alike(it, count, is_float)?, &|x, y, _| Math::widened(x, y, formula))
        }
        Meaning::WithInteger(formula) => {
            let (x, n) = (alike(it, 1, is_float)?[0], it.numbers(1, is_integer)?);
            apply(&[x, beside(it, n, x)?], &formula)
        }
        Meaning::TwoResults(formula) => two_results(it, formula)?,
        Meaning::Whole(formula) => formula(it)?,
        Meaning::Effect(formula) => return formula(it).map(|()| None),
    }))
}

/// The first operands, which have the result's type. Compilers leave some scalars as they are.
fn alike<'e>(
    it: Instance<'e, '_>,
    count: usize,
    wanted: fn(Scalar) -> bool,
) -> Result<Vec<Expr<'e>>> {
    let model = it.result_shape().and(it.result()).map(|ty| it.site.null(ty))?;
    (0..count)
        .map(|position| conform(beside(it, it.numbers(position, wanted)?, model)?, model.ty()))
        .collect()
}

/// `x` with as many components as `model`.
fn beside<'e>(it: Instance<'e, '_>, x: Expr<'e>, model: Expr<'e>) -> Result<Expr<'e>> {
    let x = model.literal(x);
    if x.count() == model.count() { Ok(x) } else { Err(it.mistake("takes vectors of one length")) }
}

/// The value of type `ty` whose components are `formula` of those of the operands.
pub fn componentwise<'e>(
    ty: TypeId,
    operands: &[Expr<'e>],
    formula: impl Fn(&[Expr<'e>]) -> Expr<'e>,
) -> Expr<'e> {
    let columns: Vec<_> = operands.iter().map(|operand| operand.components()).collect();
    let row = |index: usize| formula(&Vec::from_iter(columns.iter().map(|column| column[index])));
    construct(operands[0].site, ty, (0..columns[0].len()).map(row))
}

fn two_results<'e>(
    it: Instance<'e, '_>,
    formula: for<'f> fn(Expr<'f>, Expr<'f>) -> (Expr<'f>, Expr<'f>),
) -> Result<Expr<'e>> {
    let last = it.operands.len() - 1;
    let (operands, pointer) = (alike(it, last, is_float)?, it.pointer(last)?);
    let pairs = operands[0].components().into_iter().zip(operands[last - 1].components());
    let firsts = pairs.zip(0..).map(|((x, y), index): (_, u64)| {
        let (first, second) = formula(x, y);
        Manner::default()
            .store(step_by(pointer, index * u64::from(second.scalar().bytes())), second);
        first
    });
    Ok(construct(it.site, operands[0].ty(), firsts))
}
