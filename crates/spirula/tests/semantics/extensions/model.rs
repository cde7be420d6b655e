//! Numbers and matrices, as the models see them.

use std::fmt;

use spirula_base::FloatFormat;

/// A component type, and its name in GLSL.
#[derive(Clone, Copy, PartialEq)]
pub struct Number(&'static str, Kind);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Float(FloatFormat),
    Signed(usize),
    Unsigned(usize),
}

pub const E4M3: Number = Number("floate4m3_t", Kind::Float(FloatFormat::E4M3));
pub const E5M2: Number = Number("floate5m2_t", Kind::Float(FloatFormat::E5M2));
pub const BF16: Number = Number("bfloat16_t", Kind::Float(FloatFormat::BF16));
pub const F16: Number = Number("float16_t", Kind::Float(FloatFormat::F16));
pub const F32: Number = Number("float", Kind::Float(FloatFormat::F32));
pub const F64: Number = Number("double", Kind::Float(FloatFormat::F64));
pub const I8: Number = Number("int8_t", Kind::Signed(1));
pub const I16: Number = Number("int16_t", Kind::Signed(2));
pub const I32: Number = Number("int", Kind::Signed(4));
pub const I64: Number = Number("int64_t", Kind::Signed(8));
pub const U8: Number = Number("uint8_t", Kind::Unsigned(1));
pub const U16: Number = Number("uint16_t", Kind::Unsigned(2));
pub const U32: Number = Number("uint", Kind::Unsigned(4));

impl Number {
    pub fn size(self) -> usize {
        match self.1 {
            Kind::Float(format) => usize::from(format.bits / 8),
            Kind::Signed(bytes) | Kind::Unsigned(bytes) => bytes,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.1, Kind::Float(_))
    }

    /// The least and the greatest value of an integer type, or of a float that a test draws.
    pub fn range(self) -> (f64, f64) {
        let count = 256_f64.powi(self.size() as i32);
        match self.1 {
            Kind::Float(_) => (-4.0, 4.0),
            Kind::Signed(_) => (-count / 2.0, count / 2.0 - 1.0),
            Kind::Unsigned(_) => (0.0, count - 1.0),
        }
    }

    fn encode(self, value: f64) -> u64 {
        match self.1 {
            Kind::Float(format) => format.encode(value),
            _ => value as i128 as u64,
        }
    }

    fn decode(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.size();
        match self.1 {
            Kind::Float(format) => format.decode(bits),
            Kind::Signed(_) => ((bits << unused) as i64 >> unused) as f64,
            Kind::Unsigned(_) => (bits << unused >> unused) as f64,
        }
    }

    /// Rounds to a float type. For an integer type, truncates and wraps.
    pub fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }

    pub fn saturate(self, value: f64) -> f64 {
        value.clamp(self.range().0, self.range().1)
    }

    /// `a * b + sum`, with one rounding or wrapping.
    pub fn multiply_add(self, a: f64, b: f64, sum: f64) -> f64 {
        match self {
            F64 => a.mul_add(b, sum),
            F32 => (a as f32).mul_add(b as f32, sum as f32).into(),
            _ => self.decode((a as i128 * b as i128 + sum as i128) as u64),
        }
    }

    pub fn bytes(self, values: &[f64]) -> Vec<u8> {
        let bytes = |&value| self.encode(value).to_le_bytes().into_iter().take(self.size());
        values.iter().flat_map(bytes).collect()
    }

    pub fn values(self, bytes: &[u8]) -> Vec<f64> {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
        bytes.chunks_exact(self.size()).map(|bytes| self.decode(bits(bytes))).collect()
    }

    pub fn random(self, count: usize, seed: u64) -> Vec<f64> {
        self.random_in(self.range(), count, seed)
    }

    pub fn random_in(self, (low, high): (f64, f64), count: usize, seed: u64) -> Vec<f64> {
        let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 11) as f64 / (1_u64 << 53) as f64
        };
        (0..count).map(|_| self.round(low + next() * (high - low))).collect()
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// Row-major matrices of one shape, one after another, from each one's index, row and column.
pub fn matrices(
    [count, rows, columns]: [usize; 3],
    element: impl Fn(usize, usize, usize) -> f64,
) -> Vec<f64> {
    let at = |index| element(index / (rows * columns), index / columns % rows, index % columns);
    (0..count * rows * columns).map(at).collect()
}

/// `A B + C` for each of several matrices, summed from C in the type `sum`.
pub fn products(sum: Number, [m, n, k]: [usize; 3], [a, b, c]: [&[f64]; 3]) -> Vec<f64> {
    matrices([c.len() / (m * n), m, n], |which, row, column| {
        (0..k).fold(c[(which * m + row) * n + column], |total, step| {
            let (left, right) = ((which * m + row) * k + step, (which * k + step) * n + column);
            sum.multiply_add(a[left], b[right], total)
        })
    })
}

pub fn map(values: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().copied().map(function).collect()
}

pub fn zip(left: &[f64], right: &[f64], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    left.iter().zip(right).map(|(&left, &right)| function(left, right)).collect()
}
