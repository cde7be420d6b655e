//! Lets a row state its scalar meaning on plain numbers, for every width at once.
//!
//! A meaning is a closure whose parameter types say how to read the operands' bits. Floats are
//! computed in `f64` and rounded once more, which is exact for the basic operations on narrower formats.

use crate::{Op, Scalar};

/// The scalar types of an operation's result and of its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formats {
    pub result: Scalar,
    pub operand: Scalar,
}

/// Receives the meaning of an operation from [`Op::with_meaning`]. It ignores surplus operands.
pub trait WithMeaning {
    type Output;

    fn visit(
        self,
        meaning: impl Fn(Formats, [u64; 3]) -> u64 + Copy + Send + Sync + 'static,
    ) -> Self::Output;
}

impl Op {
    /// The result for one component, if the operation has a scalar meaning.
    pub fn evaluate(self, formats: Formats, operands: [u64; 3]) -> Option<u64> {
        struct Once(Formats, [u64; 3]);
        impl WithMeaning for Once {
            type Output = u64;

            fn visit(self, meaning: impl Fn(Formats, [u64; 3]) -> u64) -> u64 {
                meaning(self.0, self.1)
            }
        }
        self.with_meaning(Once(formats, operands))
    }
}

pub(super) fn on_bits<Operands>(
    meaning: impl Meaning<Operands>,
) -> impl Fn(Formats, [u64; 3]) -> u64 + Copy + Send + Sync + 'static
where
    Operands: 'static,
{
    #[inline(always)]
    move |formats, operands| meaning.apply(formats, operands) & formats.result.mask()
}

pub(super) trait Meaning<Operands>: Copy + Send + Sync + 'static {
    fn apply(self, formats: Formats, operands: [u64; 3]) -> u64;
}

macro_rules! meaning_of_arity {
    ($($operand:ident $index:literal),*) => {
        impl<F, R: Write, $($operand: Read),*> Meaning<($($operand,)*)> for F
        where
            F: Fn($($operand),*) -> R + Copy + Send + Sync + 'static,
        {
            #[inline(always)]
            fn apply(self, formats: Formats, operands: [u64; 3]) -> u64 {
                self($($operand::read(formats.operand, operands[$index])),*).write(formats.result)
            }
        }
    };
}
meaning_of_arity!(A 0);
meaning_of_arity!(A 0, B 1);
meaning_of_arity!(A 0, B 1, C 2);

pub(super) trait Read {
    fn read(scalar: Scalar, bits: u64) -> Self;
}

pub(super) trait Write {
    fn write(self, scalar: Scalar) -> u64;
}

macro_rules! readers {
    ($($ty:ty: |$scalar:pat_param, $bits:ident| $value:expr;)*) => {$(
        impl Read for $ty {
            #[inline(always)]
            fn read($scalar: Scalar, $bits: u64) -> Self {
                $value
            }
        }
    )*};
}

macro_rules! writers {
    ($($ty:ty: |$scalar:pat_param, $value:pat_param| $bits:expr;)*) => {$(
        impl Write for $ty {
            #[inline(always)]
            fn write(self, $scalar: Scalar) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

/// A shift count, modulo the width of what is shifted.
pub(super) struct Shift(pub u32);
/// An integer with its highest bit in bit 63.
pub(super) struct TopAligned(pub u64);
/// An integer to be rounded once to a float.
pub(super) struct Rounded<T>(pub T);
/// A float to be truncated to an integer, saturating, with NaN as zero.
pub(super) struct ToSigned(pub f64);
pub(super) struct ToUnsigned(pub f64);
/// `a * b + c`, rounded once. Formats narrower than `f32` are rounded to `f32` first.
pub(super) struct Fused(pub f64, pub f64, pub f64);

readers! {
    bool: |_, bits| bits != 0;
    u64: |_, bits| bits;
    i64: |scalar, bits| scalar.signed(bits);
    f64: |scalar, bits| if let Scalar::Float(format) = scalar { format.decode(bits) } else { 0.0 };
    Shift: |scalar, bits| Shift(bits as u32 & (scalar.bits() - 1));
    TopAligned: |scalar, bits| TopAligned(bits << (64 - scalar.bits()));
}

writers! {
    bool: |_, value| value.into();
    u32: |_, value| value.into();
    u64: |_, value| value;
    i64: |_, value| value as u64;
    f64: |scalar, value| encode(scalar, value);
    Rounded<i64>: |scalar, Rounded(n)| encode(scalar, if scalar == Scalar::F32 { (n as f32).into() } else { n as f64 });
    Rounded<u64>: |scalar, Rounded(n)| encode(scalar, if scalar == Scalar::F32 { (n as f32).into() } else { n as f64 });
    ToUnsigned: |scalar, ToUnsigned(value)| (value as u64).min(scalar.mask());
    ToSigned: |scalar, ToSigned(value)| {
        let largest = (scalar.mask() >> 1) as i64;
        (value as i64).clamp(!largest, largest) as u64
    };
    Fused: |scalar, Fused(a, b, c)| match scalar {
        Scalar::F64 => a.mul_add(b, c).to_bits(),
        _ => encode(scalar, (a as f32).mul_add(b as f32, c as f32).into()),
    };
}

#[inline(always)]
fn encode(scalar: Scalar, value: f64) -> u64 {
    if let Scalar::Float(format) = scalar { format.encode(value) } else { 0 }
}

/// The sum of the products of four pairs of bytes, each side signed or not.
#[inline(always)]
pub(super) fn dot_bytes(a: u64, b: u64, signed: [bool; 2]) -> i64 {
    let byte = |word: u64, index: u32, signed| {
        let byte = (word >> (8 * index)) as u8;
        if signed { i32::from(byte as i8) } else { i32::from(byte) }
    };
    (0..4).map(|index| byte(a, index, signed[0]) * byte(b, index, signed[1])).sum::<i32>().into()
}
