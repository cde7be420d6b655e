//! What a host chooses when it makes a pipeline of a module.

use std::collections::BTreeMap;

use crate::{AssignmentRule, Scalar, Type};

/// The choices that turn a module into a pipeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Specialization {
    /// May be left out if the module has one entry point.
    pub entry: Option<String>,
    pub constants: BTreeMap<u32, SpecValue>,
    /// If left out, the engine's own.
    pub subgroup_size: Option<u32>,
    /// How a CPU engine gives out the elements of cooperative matrices, where not by default.
    pub assignment: Vec<AssignmentRule>,
    /// The workgroup size of an OpenCL kernel, whose module need not fix one.
    pub local_size: Option<[u32; 3]>,
    /// The bytes behind each argument of an OpenCL kernel that is a pointer to local memory.
    pub local_bytes: BTreeMap<usize, u64>,
}

/// The value that the host gives a specialization constant. It takes the constant's own type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpecValue {
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl SpecValue {
    /// What a host means by these bits, for a constant of this type.
    pub fn from_bits(bits: u64, ty: &Type) -> Self {
        match *ty {
            Type::Int { bits: width, signed: true } => {
                Self::Int(Scalar::Int(width).signed(bits).into())
            }
            Type::Int { bits: width, .. } => Self::Int((bits & Scalar::Int(width).mask()).into()),
            Type::Float(format) => Self::Float(format.decode(bits)),
            _ => Self::Bool(bits != 0),
        }
    }

    /// The value as a constant of this type, if it suits it.
    pub fn bits(self, ty: &Type) -> Option<u64> {
        match (self, ty) {
            (Self::Bool(value), Type::Bool) => Some(value.into()),
            (Self::Int(value @ (0 | 1)), Type::Bool) => Some(value as u64),
            (Self::Int(value), &Type::Int { bits, signed }) => {
                let least = if signed { -1i128 << (bits - 1) } else { 0 };
                let fits = (least..least + (1 << bits)).contains(&value);
                fits.then_some(value as u64 & Scalar::Int(bits).mask())
            }
            (Self::Int(value), Type::Float(_)) => Self::Float(value as f64).bits(ty),
            (Self::Float(value), Type::Float(format)) => {
                let bits = format.encode(value);
                (format.decode(bits).is_finite() == value.is_finite()).then_some(bits)
            }
            _ => None,
        }
    }
}

impl std::fmt::Display for SpecValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
