//! The scalar types that engines compute on, and the values at which they may go wrong.

use std::fmt;

use spirula_base::FloatFormat;

/// How many edge values each type has.
pub const EDGES: u32 = 32;

pub const TYPES: [Ty; 8] = [
    Ty::Bool,
    Ty::Int(8),
    Ty::Int(16),
    Ty::Int(32),
    Ty::Int(64),
    Ty::Float(16),
    Ty::Float(32),
    Ty::Float(64),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    Bool,
    Int(u32),
    Float(u32),
}

impl Ty {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) | Self::Float(bits) => bits,
        }
    }

    fn format(self) -> Option<FloatFormat> {
        let formats = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64];
        formats.into_iter().find(|format| self == Self::Float(format.bits.into()))
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.format().is_some_and(|format| format.decode(bits).is_nan())
    }

    /// Those that spoil a sum come last.
    pub fn edges(self) -> Vec<u64> {
        let edges: Vec<_> = match self.format() {
            Some(format) => float_edges(format),
            None if self == Self::Bool => (0..EDGES).map(|at| 0x9D3A_00F7 >> at & 1).collect(),
            None => integer_edges(self.bits()),
        };
        assert_eq!(edges.len(), EDGES as usize);
        edges
    }

    /// The few that a compiler is most likely to treat specially.
    pub fn constants(self) -> impl Iterator<Item = u64> {
        let ones = u64::MAX >> (64 - self.bits());
        let constants = match self.format() {
            Some(format) => [0.0, -0.0, 1.0, -1.0, 3.0, f64::NAN].map(|x| format.encode(x)).into(),
            None if self == Self::Bool => vec![0, 1],
            None => vec![0, 1, 7, 8, ones, ones / 2 + 1],
        };
        constants.into_iter()
    }
}

fn integer_edges(bits: u32) -> Vec<u64> {
    let (width, least) = (u64::from(bits), 1u64 << (bits - 1));
    let small = [1, 3, 2, 5, 7, 10, 100, 0].into_iter().chain([width - 1, width, width + 1]);
    let negative = [1, 2, 7, 20, width].map(u64::wrapping_neg);
    let extreme = [least - 20, least - 1, least, least + 1, least >> 1, 1 << (bits / 2)];
    let bytes = [0x8080_8080_8080_8080, 0x7F7F_7F7F_7F7F_7F7F, 0x9E37_79B9_7F4A_7C15, 0xF0];
    // A conversion to a float that rounds twice gets these wrong.
    let ties = [2049, 65519, 65520, 0x100_0001, 0x1000_0010_0000_0001, 0x8000_0080_0000_0001];
    let all = small.chain(negative).chain(extreme).chain(bytes).chain(ties);
    all.map(|value| value & u64::MAX >> (64 - bits)).collect()
}

fn float_edges(format: FloatFormat) -> Vec<u64> {
    let (one, infinity) = (format.encode(1.0), format.encode(f64::INFINITY));
    let (normal, sign) = (1 << infinity.trailing_zeros(), format.encode(-0.0));
    let moderate = [0.1, -1.0, 3.0, 1.0, -0.3, 0.5, -1.5, 2.5, 127.5, -129.0, 256.0, -0.0, 0.0];
    let fine = [one + 1, format.encode(0.5) - 1, 1, sign | (normal - 1), normal];
    let integer_limits = [32768.0, 65520.0, 2f64.powi(31), -2f64.powi(31), 2f64.powi(32)];
    let long_limits = [2f64.powi(63), -2f64.powi(63), 2f64.powi(64)];
    let large = [infinity - 1, sign | (infinity - 1), infinity, sign | infinity];
    let quiet_and_signalling = [infinity | normal >> 1, sign | infinity | 1];
    let limits = integer_limits.into_iter().chain(long_limits).map(|x| format.encode(x));
    let finite = moderate.map(|x| format.encode(x)).into_iter().chain(fine);
    finite.chain(limits).chain(large).chain(quiet_and_signalling).collect()
}

/// As the shorthand of [`crate::assembly`] names it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}
