//! Scalars and vectors, and values of them.

use std::fmt;

use spirula_base::FloatFormat;

use super::writer::Operand;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Bool,
    Int,
    Float,
}

/// Scalars sort before the vectors of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty {
    pub lanes: u32,
    pub kind: Kind,
    pub bits: u32,
}

pub const BOOL: Ty = Ty { lanes: 1, kind: Kind::Bool, bits: 1 };
pub const U32: Ty = Ty::int(32);
pub const U64: Ty = Ty::int(64);
pub const F32: Ty = Ty::float(32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Ty,
    pub operand: Operand,
}

/// Which invocations agree on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// All those of a workgroup, though a compiler may be unable to tell.
    Uniform,
    Varying,
}

impl Ty {
    pub const fn int(bits: u32) -> Self {
        Self { lanes: 1, kind: Kind::Int, bits }
    }

    pub const fn float(bits: u32) -> Self {
        Self { lanes: 1, kind: Kind::Float, bits }
    }

    pub const fn times(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub const fn scalar(self) -> Self {
        self.times(1)
    }

    /// `scalar`, with as many lanes as this.
    pub const fn of(self, scalar: Self) -> Self {
        scalar.times(self.lanes)
    }

    /// Its stride in an array.
    pub const fn bytes(self) -> u32 {
        self.bits / 8 * self.lanes.next_power_of_two()
    }

    pub fn format(self) -> FloatFormat {
        FloatFormat { bits: self.bits as u8, ..FloatFormat::F32 }
    }

    /// The integer or boolean constant with the low bits of `bits` in each lane.
    pub fn constant(self, bits: u64) -> Value {
        Value { ty: self, operand: Operand::Constant(self, bits & u64::MAX >> (64 - self.bits)) }
    }

    /// The float constant nearest to a finite number, in each lane.
    pub fn real(self, number: f64) -> Value {
        self.constant(self.format().encode(number))
    }
}

pub fn uint(number: u32) -> Value {
    U32.constant(number.into())
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Bool => f.write_str("bool")?,
            Kind::Int => write!(f, "u{}", self.bits)?,
            Kind::Float => write!(f, "f{}", self.bits)?,
        }
        if self.lanes > 1 { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}
