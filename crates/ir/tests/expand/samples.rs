//! Numbers to try, and ways to compare results.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirula_base::FloatFormat;

pub const FORMATS: [FloatFormat; 3] = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64];
pub const WIDTHS: [u32; 4] = [8, 16, 32, 64];

pub fn rng() -> SmallRng {
    SmallRng::seed_from_u64(1)
}

/// Bit patterns of `width` bits: the extremes, and then random ones of every length and sparseness.
pub fn integers(width: u32, count: usize) -> Vec<u64> {
    let (mask, mut rng) = (u64::MAX >> (64 - width), rng());
    let random = std::iter::repeat_with(|| {
        let bits = (rng.random::<u64>() & mask) >> rng.random_range(0..width);
        let bits = if rng.random() { bits } else { bits << rng.random_range(0..width) };
        if rng.random() { bits } else { !bits }
    });
    let extremes = [0, 1, 2, mask, mask - 1, mask >> 1, !(mask >> 1), !(mask >> 1) + 1];
    extremes.into_iter().chain(random).map(|bits| bits & mask).take(count).collect()
}

pub fn mantissa_bits(format: FloatFormat) -> u32 {
    format.encode(f64::INFINITY).trailing_zeros()
}

pub fn least_normal(format: FloatFormat) -> f64 {
    format.decode(1 << mantissa_bits(format))
}

/// Values of `format`, with both signs: the extremes, and then random ones, half of them of moderate size.
pub fn floats(format: FloatFormat, count: usize) -> Vec<f64> {
    let (infinity, normal) = (format.encode(f64::INFINITY), 1 << mantissa_bits(format));
    let extremes = [0, 1, normal - 1, normal, infinity - 1, infinity, infinity + normal / 2];
    let extremes = extremes.into_iter().map(|bits| format.decode(bits)).chain([0.5, 1.0, 2.0, 3.0]);
    let mut rng = rng();
    let random = integers(mantissa_bits(format), count).into_iter().map(|mantissa| {
        let moderate = format.encode(2f64.powi(rng.random_range(-6..8)));
        let exponent =
            if rng.random() { moderate } else { rng.random_range(0..infinity) & infinity };
        format.decode(exponent | mantissa)
    });
    extremes.chain(random).flat_map(|x| [x, -x]).take(count).collect()
}

pub fn all_halves() -> Vec<f64> {
    (0..1 << 16).map(|bits| FloatFormat::F16.decode(bits)).collect()
}

pub fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = [T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b]))
}

pub fn round(format: FloatFormat, x: f64) -> f64 {
    format.decode(format.encode(x))
}

/// Equal with the sign of zero, or both NaN.
pub fn identical(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[track_caller]
pub fn assert_identical(actual: f64, expected: f64, case: impl std::fmt::Debug) {
    assert!(identical(actual, expected), "{case:?} gives {actual:e}, not {expected:e}");
}

/// The error in units in the last place, as Vulkan defines them. Infinity counts as the number after
/// the largest, and an exact zero, infinity or NaN must be met exactly.
pub fn ulps(format: FloatFormat, actual: f64, exact: f64) -> f64 {
    if exact == 0.0 || !exact.is_finite() || actual.is_nan() {
        return if identical(actual, exact) { 0.0 } else { f64::INFINITY };
    }
    let largest = format.encode(f64::INFINITY) - 1;
    let nearest = format.encode(exact.abs());
    let below =
        nearest.saturating_sub((format.decode(nearest) >= exact.abs()).into()).min(largest - 1);
    let unit = format.decode(below + 1) - format.decode(below);
    let limit = format.decode(largest) + unit;
    (actual.clamp(-limit, limit) - exact.clamp(-limit, limit)).abs() / unit
}
