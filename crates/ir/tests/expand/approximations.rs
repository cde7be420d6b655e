//! The transcendental functions, against Rust's in `f64`. The bounds are those of docs/numerics.md,
//! each of which lies within Vulkan's.

use std::f64::consts::PI;

use spirula_base::{ErrorKind, FloatFormat};
use spirula_ir::Op;

use crate::formula::{example, uniform};
use crate::samples::*;

const F16: FloatFormat = FloatFormat::F16;
const F32: FloatFormat = FloatFormat::F32;

type Model = fn(f64) -> f64;

/// Each function with its bound for `f32`, in units in the last place.
const FUNCTIONS: [(Op, Model, f64); 16] = [
    (Op::Exp, f64::exp, 2.0),
    (Op::Exp2, f64::exp2, 1.5),
    (Op::Log, f64::ln, 2.0),
    (Op::Log2, f64::log2, 2.0),
    (Op::InverseSqrt, |x| 1.0 / x.sqrt(), 1.5),
    (Op::Sinh, f64::sinh, 3.0),
    (Op::Cosh, f64::cosh, 2.0),
    (Op::Tanh, f64::tanh, 3.5),
    (Op::Asinh, f64::asinh, 3.0),
    (Op::Acosh, |x| if x < 1.0 { f64::NAN } else { x.acosh() }, 3.0),
    (Op::Atanh, |x| (x.ln_1p() - (-x).ln_1p()) / 2.0, 3.0),
    (Op::Asin, f64::asin, 3.0),
    (Op::Acos, f64::acos, 3.0),
    (Op::Atan, f64::atan, 3.0),
    (Op::Radians, f64::to_radians, 1.0),
    (Op::Degrees, f64::to_degrees, 1.0),
];

fn spaced(limit: f64) -> impl Iterator<Item = f64> {
    (-3000..=3000).map(move |step| round(F32, limit * f64::from(step) / 3000.0))
}

fn singles() -> Vec<f64> {
    floats(F32, 40_000)
        .into_iter()
        .chain([1.0, 2.0, 12.0, 160.0].into_iter().flat_map(spaced))
        .collect()
}

#[test]
fn every_half_is_almost_correctly_rounded() {
    let circular: [(Op, Model); 3] =
        [(Op::Sin, f64::sin), (Op::Cos, f64::cos), (Op::Tan, f64::tan)];
    for (op, model) in FUNCTIONS.into_iter().map(|(op, model, _)| (op, model)).chain(circular) {
        let mut formula = uniform(op, F16, 1).formula();
        for x in all_halves() {
            // Near a zero or a pole, only the absolute error of the angle is small.
            let bound = if matches!(op, Op::Cos | Op::Tan) { 2.0 } else { 0.51 };
            let error = ulps(F16, formula.number(&[x]), model(x));
            assert!(error <= bound, "{op}({x}) is {error} units off");
        }
    }
}

#[test]
fn singles_keep_their_bounds() {
    for (op, model, bound) in FUNCTIONS {
        let mut formula = uniform(op, F32, 1).formula();
        for x in singles() {
            // The model's own overflow and underflow are not exact results.
            let exact = if x.is_finite() && x.abs() > 700.0 && matches!(op, Op::Exp | Op::Exp2) {
                model(700f64.copysign(x))
            } else {
                model(x)
            };
            let error = ulps(F32, formula.number(&[x]), exact);
            let growth = if matches!(op, Op::Exp | Op::Sinh | Op::Cosh) {
                x.abs().min(100.0) / 20.0
            } else {
                0.0
            };
            assert!(error <= bound + growth, "{op}({x:e}) is {error} units off");
        }
    }
}

#[test]
fn sine_and_cosine_stay_accurate_for_long_contexts_and_bounded_beyond() {
    for (op, model) in [(Op::Sin, f64::sin as Model), (Op::Cos, f64::cos)] {
        let mut formula = uniform(op, F32, 1).formula();
        for x in singles().into_iter().chain([PI, 1e4, 2e5, 1e6].into_iter().flat_map(spaced)) {
            let actual = formula.number(&[x]);

            if x == 0.0 || !x.is_finite() {
                assert_identical(actual, model(x), (op, x));
            } else if x.abs() <= 1e6 {
                assert!((actual - model(x)).abs() <= 2e-7, "{op}({x:e}) gives {actual}");
            }
            assert!(actual.abs() <= 1.0 || !x.is_finite(), "{op}({x:e}) gives {actual}");
        }
    }
}

#[test]
fn the_tangent_is_accurate_up_to_its_poles() {
    let mut tan = uniform(Op::Tan, F32, 1).formula();
    for x in spaced(PI / 2.0) {
        assert!(ulps(F32, tan.number(&[x]), x.tan()) <= 5.0, "tan({x})");
    }
    for x in spaced(1e4) {
        let angle = (tan.number(&[x]).atan() - x.tan().atan()).abs();
        assert!(angle <= 3e-7, "tan({x})");
    }
}

#[test]
fn exact_results_are_exact() {
    let [mut exp, mut exp2, mut log2, mut tanh] =
        [Op::Exp, Op::Exp2, Op::Log2, Op::Tanh].map(|op| uniform(op, F32, 1).formula());
    for n in (-149..128).map(f64::from) {
        assert_eq!((exp2.number(&[n]), log2.number(&[n.exp2()])), (n.exp2(), n));
    }
    assert_eq!([0.0, -200.0, 89.0].map(|x| exp.number(&[x])), [1.0, 0.0, f64::INFINITY]);
    assert_eq!([10.0, 89.0, -1e30].map(|x| tanh.number(&[x])), [1.0, 1.0, -1.0]);
}

#[test]
fn atan2_finds_the_quadrant() {
    for (format, bound) in [(F16, 0.51), (F32, 3.0)] {
        let mut atan2 = uniform(Op::Atan2, format, 2).formula();
        for [y, x] in pairs(&floats(format, 200)) {
            let error = ulps(format, atan2.number(&[y, x]), y.atan2(x));
            assert!(error <= bound, "atan2({y:e}, {x:e}) is {error} units off");
        }
    }
}

#[test]
fn a_power_is_as_precise_as_its_exponent_allows() {
    for format in [F16, F32] {
        let mut pow = uniform(Op::Pow, format, 2).formula();
        for [x, y] in pairs(&floats(format, 300)) {
            let actual = pow.number(&[x, y]);
            if x < 0.0 && y != 0.0 {
                assert!(actual.is_nan(), "pow({x:e}, {y:e})");
            } else if x != 1.0 || y.is_finite() {
                let exact = x.abs().powf(y);
                let bound =
                    if format == F16 { 0.52 } else { 2.0 + 2.0 * exact.log2().abs().min(150.0) };
                assert!(ulps(format, actual, exact) <= bound, "pow({x:e}, {y:e}) gives {actual:e}");
            }
        }
    }
}

#[test]
fn small_constant_powers_take_a_negative_base() {
    for (format, n) in [F16, F32].into_iter().flat_map(|format| (1..=4).map(move |n| (format, n))) {
        let signature = format!("{format}x2 {format}x2={} -> {format}x2", format.encode(n.into()));
        let powers = example(Op::Pow, &signature).formula().numbers(&[-3.0, 1.5]);
        assert_eq!(powers, [(-3f64).powi(n), 1.5f64.powi(n)]);
    }
}

#[test]
fn the_hot_functions_stay_short() {
    for (op, cost) in
        [(Op::Exp, 17), (Op::Exp2, 17), (Op::Log, 26), (Op::Tanh, 19), (Op::Sin, 16), (Op::Cos, 16)]
    {
        let actual = uniform(op, F32, 1).formula().cost();
        assert!(actual <= cost, "{op} takes {actual} primitives");
    }
}

#[test]
fn doubles_are_invalid() {
    let error = uniform(Op::Exp, "f64", 1).expand().unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Invalid, "Exp takes f16 or f32, not f64")
    );
}
