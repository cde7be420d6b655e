//! Float functions with exact results, and packing.

use spirula_base::{ErrorKind, FloatFormat};
use spirula_ir::Op;

use crate::formula::{example, uniform};
use crate::samples::*;

fn sweep(format: FloatFormat) -> Vec<f64> {
    if format == FloatFormat::F16 { all_halves() } else { floats(format, 5000) }
}

#[test]
fn comparisons_tell_ordered_from_unordered() {
    use std::cmp::Ordering::{Equal, Greater, Less};
    for (op, true_for) in [
        (Op::FOrdNotEqual, &[Some(Less), Some(Greater)][..]),
        (Op::FOrdGreaterThan, &[Some(Greater)]),
        (Op::FOrdGreaterThanEqual, &[Some(Greater), Some(Equal)]),
        (Op::FUnordEqual, &[None, Some(Equal)]),
        (Op::FUnordNotEqual, &[None, Some(Less), Some(Greater)]),
        (Op::FUnordLessThan, &[None, Some(Less)]),
        (Op::FUnordLessThanEqual, &[None, Some(Less), Some(Equal)]),
        (Op::FUnordGreaterThan, &[None, Some(Greater)]),
        (Op::FUnordGreaterThanEqual, &[None, Some(Greater), Some(Equal)]),
    ] {
        for format in FORMATS {
            let mut formula = example(op, &format!("{format} {format} -> bool")).formula();
            for [a, b] in pairs(&floats(format, 30)) {
                let expected = true_for.contains(&a.partial_cmp(&b));
                assert_eq!(formula.number(&[a, b]) == 1.0, expected, "{op}({a}, {b})");
            }
        }
    }
}

#[test]
fn functions_of_one_float_follow_their_definitions() {
    type Model = fn(f64) -> f64;
    let functions: [(Op, Model); 5] = [
        (Op::IsNan, |x| x.is_nan().into()),
        (Op::IsInf, |x| x.is_infinite().into()),
        (Op::Round, f64::round_ties_even),
        (Op::Fract, |x| x - x.floor()),
        (Op::FSign, |x| if x == 0.0 || x.is_nan() { 0.0 } else { x.signum() }),
    ];
    for (op, model) in functions {
        for format in FORMATS {
            let result = if matches!(op, Op::IsNan | Op::IsInf) {
                "bool".into()
            } else {
                format.to_string()
            };
            let mut formula = example(op, &format!("{format} -> {result}")).formula();
            for x in sweep(format) {
                assert_identical(formula.number(&[x]), round(format, model(x)), (op, x));
            }
        }
    }
}

#[test]
fn remainders_are_exact_while_the_quotient_is() {
    for format in FORMATS {
        let [mut rem, mut modulo] = [Op::FRem, Op::FMod].map(|op| uniform(op, format, 2).formula());
        let limit = 2f64.powi(if format == FloatFormat::F64 { 53 } else { 24 });
        let mut values = floats(format, 200);
        values.push(round(format, 0.1));
        for [x, y] in pairs(&values).filter(|[x, y]| (x / y).abs() < limit || (x % y).is_nan()) {
            let left = x % y;
            assert_identical(rem.number(&[x, y]), left, (format, x, y));
            let floored = if left != 0.0 && (left < 0.0) != (y < 0.0) { left + y } else { left };
            assert_identical(
                modulo.number(&[x, y]),
                round(format, floored.copysign(y)),
                (format, x, y),
            );
        }
    }
}

#[test]
fn extremes_prefer_a_number_to_nan() {
    for format in FORMATS {
        let [mut min, mut max, mut step] =
            [Op::FMin, Op::FMax, Op::Step].map(|op| uniform(op, format, 2).formula());
        let mut clamps = [Op::FClamp, Op::NClamp].map(|op| uniform(op, format, 3).formula());
        let same = |a: f64, b: f64| a == b || identical(a, b);
        for [a, b] in pairs(&floats(format, 40)) {
            assert!(
                same(min.number(&[a, b]), a.min(b)) && same(max.number(&[a, b]), a.max(b)),
                "{a} {b}"
            );
            assert_eq!(step.number(&[a, b]), if b < a { 0.0 } else { 1.0 });
            assert!(
                clamps.iter_mut().all(|clamp| same(clamp.number(&[a, b, 2.0]), a.max(b).min(2.0)))
            );
        }
    }
    let mut relu = example(Op::FMax, "f32 f32=0 -> f32").formula();
    for (x, expected) in [(f64::NAN, 0.0), (-0.0, 0.0), (-1.0, 0.0), (2.0, 2.0)] {
        assert_identical(relu.number(&[x]), expected, x);
    }
}

#[test]
fn interpolation_meets_its_ends() {
    for format in FORMATS {
        let [mut mix, mut smooth] =
            [Op::FMix, Op::SmoothStep].map(|op| uniform(op, format, 3).formula());
        let tenth = round(format, 0.1);
        assert_eq!([0.0, 1.0].map(|a| mix.number(&[1000.0, tenth, a])), [1000.0, tenth]);
        assert_eq!([0.25, 2.0].map(|a| mix.number(&[2.0, 10.0, a])), [4.0, 18.0]);
        let steps = [0.0, 2.0, 3.0, 4.0, 6.0, 9.0].map(|x| smooth.number(&[2.0, 6.0, x]));
        assert_eq!(steps, [0.0, 0.0, 0.15625, 0.5, 1.0, 1.0]);
    }
}

/// `x * 2^n`, in steps that stay within range.
fn scale(x: f64, n: f64) -> f64 {
    x * (n / 2.0).floor().exp2() * (n / 2.0).ceil().exp2()
}

#[test]
fn floats_split_into_their_parts() {
    for format in FORMATS {
        let mut modf = example(Op::ModfStruct, &format!("{format} -> {format},{format}")).formula();
        let mut frexp = example(Op::FrexpStruct, &format!("{format} -> {format},i32")).formula();
        for x in sweep(format) {
            let parts = modf.numbers(&[x]);
            assert_identical(
                parts[0],
                if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x),
                x,
            );
            assert_identical(parts[1], x.trunc(), x);
            let parts = frexp.numbers(&[x]);
            assert_identical(scale(parts[0], parts[1]), x, x);
            let ordinary = x != 0.0 && x.is_finite();
            assert!(
                if ordinary { (0.5..1.0).contains(&parts[0].abs()) } else { parts[1] == 0.0 },
                "{x}"
            );
        }
    }
}

#[test]
fn ldexp_takes_any_exponent() {
    for (format, width) in
        FORMATS.into_iter().flat_map(|format| WIDTHS.map(|width| (format, width)))
    {
        let mut ldexp = example(Op::Ldexp, &format!("{format} i{width} -> {format}")).formula();
        let extreme = 2f64.powi(width as i32 - 1);
        for x in floats(format, 60) {
            for n in (-128..128).map(f64::from) {
                assert_identical(
                    ldexp.number(&[x, n]),
                    round(format, x * n.exp2()),
                    (format, x, n),
                );
            }
            if width > 8 && x != 0.0 && x.is_finite() {
                assert_identical(ldexp.number(&[x, extreme - 1.0]), x * f64::INFINITY, (format, x));
                assert_identical(ldexp.number(&[x, -extreme]), x * 0.0, (format, x));
            }
        }
    }
}

#[test]
fn quantizing_drops_subnormal_halves() {
    let mut quantize = uniform(Op::QuantizeToF16, "f32", 1).formula();
    for x in floats(FloatFormat::F32, 5000) {
        let expected = if x.abs() < 2f64.powi(-14) { x * 0.0 } else { round(FloatFormat::F16, x) };
        assert_identical(quantize.number(&[x]), expected, x);
    }
}

#[test]
fn normalized_fields_pack_and_unpack() {
    for (pack, unpack, count, least, unit) in [
        (Op::PackSnorm4x8, Op::UnpackSnorm4x8, 4, -1.0, 127.0),
        (Op::PackUnorm4x8, Op::UnpackUnorm4x8, 4, 0.0, 255.0),
        (Op::PackSnorm2x16, Op::UnpackSnorm2x16, 2, -1.0, 32767.0),
        (Op::PackUnorm2x16, Op::UnpackUnorm2x16, 2, 0.0, 65535f32),
    ] {
        let width = 32 / count;
        let mut packer = example(pack, &format!("f32x{count} -> u32")).formula();
        for vector in floats(FloatFormat::F32, 4000).chunks(count) {
            let field =
                |x: f64| ((x as f32).clamp(least, 1.0) * unit).round_ties_even() as i32 as u32;
            let expected = vector
                .iter()
                .rev()
                .fold(0, |word, &x| word << width | field(x) & ((1 << width) - 1));
            assert_eq!(packer.number(vector) as i32, expected as i32, "{pack} {vector:?}");
        }
        let mut unpacker = example(unpack, &format!("u32 -> f32x{count}")).formula();
        for word in integers(32, 2000) {
            let component = |at| {
                let top = (word as u32) << (32 - width * (at + 1));
                let field = if least < 0.0 {
                    (top as i32 >> (32 - width)) as f32
                } else {
                    (top >> (32 - width)) as f32
                };
                f64::from((field / unit).max(least))
            };
            assert_eq!(
                unpacker.numbers(&[word as f64]),
                (0..count).map(component).collect::<Vec<_>>()
            );
        }
    }
}

#[test]
fn halves_and_doubles_pack_with_the_first_component_lowest() {
    let run = |op, signature, numbers: &[f64]| example(op, signature).formula().numbers(numbers);
    assert_eq!(run(Op::PackHalf2x16, "f32x2 -> u32", &[-2.0, 1e9]), [f64::from(0x7C00_C000)]);
    assert_eq!(
        run(Op::UnpackHalf2x16, "u32 -> f32x2", &[f64::from(0x3C00_0001)]),
        [2f64.powi(-24), 1.0]
    );
    let words = [1.0, f64::from(0x3FF0_0000)];
    assert_eq!(run(Op::PackDouble2x32, "u32x2 -> f64", &words), [1.0 + f64::EPSILON]);
    assert_eq!(run(Op::UnpackDouble2x32, "f64 -> u32x2", &[1.0 + f64::EPSILON]), words);
}

#[test]
fn small_floats_cannot_be_compared() {
    let error = example(Op::SubgroupAllEqualKHR, "bf16 -> bool").expand().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_eq!(error.message(), "SubgroupAllEqualKHR on bf16 is not supported");
}
