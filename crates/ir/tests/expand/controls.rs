//! Rounding modes and flushing, against exact arithmetic on big integers.

use num_bigint::{BigInt, Sign};
use spirula_base::FloatFormat;
use spirula_ir::{Op, Scalar};
use spirula_spirv::{Decoration, ExecutionMode, FPRoundingMode as Rounding};

use crate::formula::{Example, example, uniform};
use crate::samples::*;

const ROUNDINGS: [Rounding; 4] = [Rounding::RTE, Rounding::RTZ, Rounding::RTP, Rounding::RTN];
/// Exact numbers count in units of two to the minus this, which holds any product of doubles.
const POINT: i32 = 2200;

/// The magnitude with these bits. Infinity stands for the power of two after the largest float.
fn magnitude(format: FloatFormat, bits: u64) -> BigInt {
    let mantissa = mantissa_bits(format);
    let binade = (bits >> mantissa).saturating_sub(1);
    let least = format.decode(1).log2() as i32;
    BigInt::from(bits - (binade << mantissa)) << (POINT + least + binade as i32)
}

fn exact(x: f64) -> BigInt {
    magnitude(FloatFormat::F64, x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 }
}

fn product(a: f64, b: f64) -> BigInt {
    (exact(a) * exact(b)) >> POINT
}

/// Whether `actual` is what IEEE 754 rounds `exact` to.
fn is_rounded(format: FloatFormat, rounding: Rounding, exact: &BigInt, actual: f64) -> bool {
    let negative = exact.sign() == Sign::Minus;
    if exact.sign() == Sign::NoSign || actual.is_nan() || negative != actual.is_sign_negative() {
        return exact.sign() == Sign::NoSign && actual == 0.0;
    }
    let (bits, infinity) = (format.encode(actual.abs()), format.encode(f64::INFINITY));
    let size = BigInt::from(exact.magnitude().clone());
    let [below, here, above] =
        [bits.saturating_sub(1), bits, bits + 1].map(|bits| magnitude(format, bits));
    match (rounding, negative) {
        (Rounding::RTE, _) => {
            let (twice, odd) = (size * 2, bits % 2);
            below + &here + odd <= twice && (bits == infinity || twice + odd <= here + above)
        }
        (Rounding::RTP, false) | (Rounding::RTN, true) => {
            below < size && (size <= here || bits == infinity)
        }
        _ => bits < infinity && here <= size && (size < above || bits + 1 == infinity),
    }
}

/// Checks an operation on finite operands against `model`, and on the others against `ieee`.
fn check<const N: usize>(
    (example, format, rounding): (Example, FloatFormat, Rounding),
    cases: impl IntoIterator<Item = [f64; N]>,
    model: impl Fn([f64; N]) -> BigInt,
    ieee: impl Fn([f64; N]) -> f64,
) {
    let mut formula = example.formula();
    for operands in cases {
        let (actual, case) = (formula.number(&operands), (example.op, format, rounding, operands));
        match operands.iter().all(|x| x.is_finite()).then(|| model(operands)) {
            Some(exact) if exact.sign() != Sign::NoSign => {
                assert!(is_rounded(format, rounding, &exact, actual), "{case:?} gives {actual:e}");
            }
            _ => assert_identical(actual, ieee(operands), case),
        }
    }
}

fn toward_zero(example: Example, format: FloatFormat) -> (Example, FloatFormat, Rounding) {
    (example.mode(ExecutionMode::RoundingModeRTZ, format.bits.into()), format, Rounding::RTZ)
}

#[test]
fn arithmetic_rounds_toward_zero() {
    for format in FORMATS {
        let values = floats(format, 110);
        let binary = |op| toward_zero(uniform(op, format, 2), format);
        check(binary(Op::FAdd), pairs(&values), |[a, b]| exact(a) + exact(b), |[a, b]| a + b);
        check(binary(Op::FSub), pairs(&values), |[a, b]| exact(a) - exact(b), |[a, b]| a - b);
        for op in [Op::FMul, Op::VectorTimesScalar, Op::Dot] {
            check(binary(op), pairs(&values), |[a, b]| product(a, b), |[a, b]| a * b);
        }
        let fract = toward_zero(uniform(Op::Fract, format, 1), format);
        check(
            fract,
            values.iter().map(|&x| [x]),
            |[x]| exact(x) - exact(x.floor()),
            |[x]| x - x.floor(),
        );
    }
}

#[test]
fn a_fused_multiply_add_rounds_once() {
    for format in FORMATS {
        let values = floats(format, 70);
        let addends = values.iter().cycle().step_by(3);
        let cases = pairs(&values)
            .zip(addends)
            .flat_map(|([a, b], &c)| [[a, b, c], [a, b, round(format, -a * b)]]);
        let in_range = |[a, b, _]: &[f64; 3]| {
            format != FloatFormat::F64 || (1e-290..1e308).contains(&(a * b).abs())
        };
        let cases: Vec<_> = cases.filter(in_range).collect();
        let fma = |op| uniform(op, format, 3);
        for setting in [
            (fma(Op::FmaKHR), format, Rounding::RTE),
            toward_zero(fma(Op::FmaKHR), format),
            toward_zero(fma(Op::Fma), format),
        ] {
            check(
                setting,
                cases.clone(),
                |[a, b, c]| product(a, b) + exact(c),
                |[a, b, c]| a.mul_add(b, c),
            );
        }
    }
    // The product is a tie, and an addend that `f32` would lose decides it.
    let tiny = 2f64.powi(-24);
    assert_eq!(uniform(Op::FmaKHR, "f16", 3).formula().number(&[683.0, 3.0, tiny]), 2050.0);
}

#[test]
fn ldexp_rounds_once_into_the_subnormals() {
    for format in FORMATS {
        let reach = -2.0 * least_normal(format).log2() + 60.0;
        let shifts =
            (-40..=40).map(|step| (reach * f64::from(step) / 40.0).round()).chain([-1.0, -3.0]);
        let values = floats(format, 80);
        let cases = shifts.flat_map(|n| values.iter().map(move |&x| [x, n]));
        let cases: Vec<_> = cases.filter(|[x, n]| x.abs().log2() + n > -2100.0).collect();
        let model =
            |[x, n]: [f64; 2]| if n < 0.0 { exact(x) >> -n as u32 } else { exact(x) << n as u32 };
        let ldexp = example(Op::Ldexp, &format!("{format} i32 -> {format}"));
        check((ldexp.clone(), format, Rounding::RTE), cases.clone(), model, |[x, _]| x);
        check(toward_zero(ldexp, format), cases, model, |[x, _]| x);
    }
}

/// A conversion with each decoration, which overrides the execution mode, and with the mode alone.
fn conversions(
    example: Example,
    to: FloatFormat,
) -> impl Iterator<Item = (Example, FloatFormat, Rounding)> {
    let by_mode = toward_zero(example.clone(), to);
    let decorated = ROUNDINGS.map(|rounding| {
        (by_mode.0.clone().decorated(Decoration::FPRoundingMode, &[rounding.0]), to, rounding)
    });
    decorated.into_iter().chain([by_mode, (example, to, Rounding::RTE)])
}

#[test]
fn conversions_between_floats_round_once_in_every_mode() {
    for [from, to] in pairs(&FORMATS).filter(|[from, to]| from != to) {
        // Each tie of the narrower format, and its neighbours in the wider.
        let near_ties = floats(to, 300).into_iter().filter(|x| x.is_finite()).flat_map(|x| {
            let tie = from.encode((x + to.decode(to.encode(x) + 1)) / 2.0);
            [tie.saturating_sub(1), tie, tie + 1].map(|bits| from.decode(bits))
        });
        let cases: Vec<_> = near_ties.chain(floats(from, 1000)).map(|x| [x]).collect();
        for setting in conversions(example(Op::FConvert, &format!("{from} -> {to}")), to) {
            check(setting, cases.clone(), |[x]| exact(x), |[x]| x);
        }
    }
}

#[test]
fn conversions_from_integers_round_once_in_every_mode() {
    for (to, width) in FORMATS.into_iter().flat_map(|format| WIDTHS.map(|width| (format, width))) {
        let both =
            [Op::ConvertUToF, Op::ConvertSToF].map(|op| example(op, &format!("u{width} -> {to}")));
        for (example, _, rounding) in both.into_iter().flat_map(|example| conversions(example, to))
        {
            let mut formula = example.formula();
            for bits in integers(width, 400) {
                let signed = Scalar::Int(width as u8).signed(bits);
                let value =
                    if example.op == Op::ConvertSToF { BigInt::from(signed) } else { bits.into() };
                let actual = to.decode(formula.bits(&[bits])[0]);
                assert!(
                    is_rounded(to, rounding, &(value << POINT), actual),
                    "{example:?} of {bits}"
                );
            }
        }
    }
}

#[test]
fn a_conversion_to_an_integer_obeys_its_decoration() {
    for (rounding, expected) in ROUNDINGS.into_iter().zip([[2, -4], [2, -3], [3, -3], [2, -4]]) {
        let convert = example(Op::ConvertFToS, "f32x2 -> i32x2")
            .decorated(Decoration::FPRoundingMode, &[rounding.0]);
        assert_eq!(convert.formula().numbers(&[2.5, -3.5]), expected.map(f64::from));
    }
}

#[test]
fn flushing_takes_operands_and_results_of_its_own_width_only() {
    for [format, flushed] in pairs(&FORMATS) {
        let run = |op, signature: &str, operands: &[f64]| {
            let example = example(op, &signature.replace('T', &format.to_string()));
            example
                .mode(ExecutionMode::DenormFlushToZero, flushed.bits.into())
                .formula()
                .number(operands)
        };
        let (normal, tiny) = (least_normal(format), least_normal(format) / 2.0);
        let kept = if format == flushed { 0.0 } else { 1.0 };
        assert_identical(run(Op::FMul, "T T -> T", &[normal, -0.5]), -tiny * kept, format);
        assert_identical(run(Op::FMul, "T T -> T", &[tiny, 2.0]), normal * kept, format);
        assert_identical(run(Op::FAbs, "T -> T", &[-normal]), normal, format);
        assert_identical(run(Op::FOrdGreaterThan, "T T -> bool", &[tiny, 0.0]), kept, format);
        assert_identical(
            run(Op::MatrixTimesScalar, "Tx2x2 T -> Tx2x2", &[normal, 0.0, 0.0, 0.0, 0.5]),
            tiny * kept,
            format,
        );
        assert_identical(run(Op::ModfStruct, "T -> T,T", &[tiny]), tiny * kept, format);
        assert_identical(
            run(Op::VectorExtractDynamic, "Tx2 u32 -> T", &[tiny, 0.0, 0.0]),
            tiny,
            format,
        );
        assert_identical(run(Op::Select, "bool T T -> T", &[1.0, tiny, 0.0]), tiny, format);
    }
    let unpack =
        example(Op::UnpackHalf2x16, "u32 -> f32x2").mode(ExecutionMode::DenormFlushToZero, 16);
    assert_eq!(unpack.formula().numbers(&[f64::from(0x0400_03FF)]), [0.0, 2f64.powi(-14)]);
}

#[test]
fn approximations_ignore_the_rounding_mode() {
    for op in [Op::Exp, Op::Sin] {
        let plain = uniform(op, "f32", 1);
        let (mut directed, mut plain) =
            (toward_zero(plain.clone(), FloatFormat::F32).0.formula(), plain.formula());
        for x in floats(FloatFormat::F32, 200) {
            assert_identical(directed.number(&[x]), plain.number(&[x]), (op, x));
        }
    }
}
