//! GLSL's types, and their names.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use spirula_base::{Encoding, FloatFormat, Index, index_type};
use spirula_ir::{Size, TypeId};

use crate::extension::{self as ext, Extensions};

index_type! { pub struct ElementId; }
index_type! { pub struct ParametersId; }
index_type! {
    /// A struct or a block.
    pub struct RecordId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int(u8),
    Uint(u8),
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, Size),
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
    },
    Array(ElementId, Option<Size>),
    Record(RecordId),
    /// The address of a block.
    Reference(RecordId),
    CoopVector(Scalar, Size),
    /// Scope, rows, columns and, except in NVIDIA's first extension, use.
    CoopMatrix(Scalar, ParametersId),
    /// Dimensions and clamp mode.
    TensorLayout(ParametersId),
    /// Dimensions, whether it has sizes of its own, and a permutation.
    TensorView(ParametersId),
    Tensor(Scalar, Size),
    /// Made by `spirv_type`.
    Spirv(TypeId),
}

/// The parts of types that do not fit in a [`Type`].
#[derive(Default)]
pub struct Parts {
    elements: IndexSet<Type, FxBuildHasher>,
    parameters: IndexSet<Vec<Size>, FxBuildHasher>,
}

impl Parts {
    pub fn array(&mut self, element: Type, count: Option<Size>) -> Type {
        Type::Array(ElementId::new(self.elements.insert_full(element).0), count)
    }

    pub fn parameters(&mut self, sizes: Vec<Size>) -> ParametersId {
        ParametersId::new(self.parameters.insert_full(sizes).0)
    }

    /// What is left without any array brackets.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Type::Array(element, _) = ty {
            ty = self[element];
        }
        ty
    }
}

impl std::ops::Index<ElementId> for Parts {
    type Output = Type;

    fn index(&self, id: ElementId) -> &Type {
        &self.elements[id.index()]
    }
}

impl std::ops::Index<ParametersId> for Parts {
    type Output = [Size];

    fn index(&self, id: ParametersId) -> &[Size] {
        &self.parameters[id.index()]
    }
}

pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const INT: Type = Type::Scalar(Scalar::INT);
pub const UINT: Type = Type::Scalar(Scalar::UINT);
pub const UINT64: Type = Type::Scalar(Scalar::Uint(64));

/// A scalar, its name, the prefix of its vectors, and the extensions that bring those names.
const NAMES: &[(Scalar, &str, &str, Extensions)] = &[
    (Scalar::FLOAT, "float", "", ext::NONE),
    (Scalar::INT, "int", "i", ext::NONE),
    (Scalar::UINT, "uint", "u", ext::NONE),
    (Scalar::Bool, "bool", "b", ext::NONE),
    (Scalar::DOUBLE, "double", "d", ext::NONE),
    (Scalar::HALF, "float16_t", "f16", ext::FLOAT16.or(ext::STORAGE_16)),
    (Scalar::FLOAT, "float32_t", "f32", ext::FLOAT32),
    (Scalar::DOUBLE, "float64_t", "f64", ext::FLOAT64),
    (Scalar::Int(8), "int8_t", "i8", ext::INT8.or(ext::STORAGE_8)),
    (Scalar::Uint(8), "uint8_t", "u8", ext::INT8.or(ext::STORAGE_8)),
    (Scalar::Int(16), "int16_t", "i16", ext::INT16.or(ext::STORAGE_16)),
    (Scalar::Uint(16), "uint16_t", "u16", ext::INT16.or(ext::STORAGE_16)),
    (Scalar::INT, "int32_t", "i32", ext::INT32),
    (Scalar::UINT, "uint32_t", "u32", ext::INT32),
    (Scalar::Int(64), "int64_t", "i64", ext::INT64),
    (Scalar::Uint(64), "uint64_t", "u64", ext::INT64),
    (Scalar::Float(FloatFormat::BF16), "bfloat16_t", "bf16", ext::BFLOAT16),
    (Scalar::Float(FloatFormat::E5M2), "floate5m2_t", "fe5m2", ext::E5M2),
    (Scalar::Float(FloatFormat::E4M3), "floate4m3_t", "fe4m3", ext::E4M3),
    (Scalar::Float(FloatFormat::E2M1), "floate2m1_t", "fe2m1", ext::E2M1),
    (Scalar::Float(FloatFormat::E2M3), "floate2m3_t", "fe2m3", ext::E2M3),
    (Scalar::Float(FloatFormat::E3M2), "floate3m2_t", "fe3m2", ext::E3M2),
    (Scalar::Float(FloatFormat::UE8M0), "floatue8m0_t", "fue8m0", ext::UE8M0),
    (Scalar::Float(FloatFormat::MXINT8), "floatmxint8_t", "fmxint8", ext::MXINT8),
];

impl Scalar {
    pub const INT: Self = Self::Int(32);
    pub const UINT: Self = Self::Uint(32);
    pub const HALF: Self = Self::Float(FloatFormat::F16);
    pub const FLOAT: Self = Self::Float(FloatFormat::F32);
    pub const DOUBLE: Self = Self::Float(FloatFormat::F64);

    /// The scalar whose vectors have this prefix.
    pub fn prefixed(prefix: &str) -> Option<Self> {
        NAMES.iter().find(|row| row.2 == prefix).map(|row| row.0)
    }

    fn names(self) -> (&'static str, &'static str, Extensions) {
        let row = NAMES.iter().find(|row| row.0 == self).expect("every scalar has a name");
        (row.1, row.2, row.3)
    }

    /// In a buffer, a `bool` takes 32.
    pub fn bits(self) -> u8 {
        match self {
            Self::Bool => 32,
            Self::Int(bits) | Self::Uint(bits) | Self::Float(FloatFormat { bits, .. }) => bits,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int(_) | Self::Uint(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// Whether operators work on it. The other floats can only be stored and converted.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::HALF | Self::FLOAT | Self::DOUBLE) || self.is_integer()
    }

    /// Whether it is one of the formats that Vulkan can read but not produce.
    pub fn is_microscaling(self) -> bool {
        use Encoding::{E2M1, E2M3, E3M2, MxInt8, UE8M0};
        matches!(
            self,
            Self::Float(FloatFormat { encoding: E2M1 | E2M3 | E3M2 | UE8M0 | MxInt8, .. })
        )
    }

    /// What it takes to compute with it, beyond storing it.
    pub fn arithmetic_extensions(self) -> Extensions {
        self.names().2.without(ext::STORAGE_8 | ext::STORAGE_16)
    }

    /// How far an implicit conversion goes, if there is one. The nearest overload wins.
    pub fn distance_to(self, to: Self) -> Option<u32> {
        let (from_bits, bits) = (u32::from(self.bits()), u32::from(to.bits()));
        match (self, to) {
            _ if self == to => Some(0),
            (Self::Bool, _) => None,
            _ if !to.is_arithmetic() => None,
            (Self::Float(_), Self::Float(_)) => (bits > from_bits).then_some(bits / 16),
            (Self::Float(_), _) => None,
            (_, Self::INT) if from_bits < 32 => Some(1),
            (_, Self::FLOAT) => (from_bits <= 32).then_some(20),
            (_, Self::Float(_)) => (bits >= from_bits).then_some(20 + bits),
            (_, Self::Uint(_)) => {
                (bits >= from_bits).then_some(2 + bits / 8 + u32::from(self.is_signed()))
            }
            _ => (bits > from_bits).then_some(2 + bits / 8 + u32::from(!self.is_signed())),
        }
    }

    /// The type that two operands are converted to.
    pub fn common(self, other: Self) -> Option<Self> {
        let reaches =
            |to: &Self| self.distance_to(*to).is_some() && other.distance_to(*to).is_some();
        [self, other, Self::FLOAT, Self::DOUBLE].into_iter().find(reaches)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().0)
    }
}

impl Type {
    /// The scalar, vector or matrix with this name, and the extensions that bring the name.
    pub fn named(name: &str) -> Option<(Self, Extensions)> {
        if let Some(row) = NAMES.iter().find(|row| row.1 == name) {
            return Some((Self::Scalar(row.0), row.3));
        }
        let size = |digit: &u8| u32::from(digit - b'0');
        let (prefix, columns, rows) = match name.as_bytes() {
            [prefix @ .., b'v', b'e', b'c', rows @ b'2'..=b'4'] => (prefix, None, size(rows)),
            [prefix @ .., b'm', b'a', b't', both @ b'2'..=b'4'] => {
                (prefix, Some(size(both)), size(both))
            }
            [prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
                (prefix, Some(size(columns)), size(rows))
            }
            _ => return None,
        };
        let &(scalar, .., extensions) = NAMES.iter().find(|row| row.2.as_bytes() == prefix)?;
        match columns {
            None => Some((Self::vector(scalar, rows), extensions)),
            Some(columns) => (scalar.is_float() && scalar.is_arithmetic())
                .then_some((Self::Matrix { scalar, columns, rows }, extensions)),
        }
    }

    pub const fn vector(scalar: Scalar, count: u32) -> Self {
        Self::Vector(scalar, Size::Fixed(count))
    }

    /// The component of a scalar, or of any kind of vector or matrix.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar)
            | Self::Vector(scalar, _)
            | Self::Matrix { scalar, .. }
            | Self::CoopVector(scalar, _)
            | Self::CoopMatrix(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The same shape with another component.
    pub fn with_scalar(mut self, new: Scalar) -> Self {
        if let Self::Scalar(scalar)
        | Self::Vector(scalar, _)
        | Self::Matrix { scalar, .. }
        | Self::CoopVector(scalar, _)
        | Self::CoopMatrix(scalar, _) = &mut self
        {
            *scalar = new;
        }
        self
    }

    /// The length of either kind of vector.
    pub fn length(self) -> Option<Size> {
        match self {
            Self::Vector(_, count) | Self::CoopVector(_, count) => Some(count),
            _ => None,
        }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.is_integer())
    }

    pub fn is_cooperative(self) -> bool {
        matches!(self, Self::CoopVector(..) | Self::CoopMatrix(..))
    }

    /// The name of a type that has one of its own.
    pub fn keyword(self) -> Option<String> {
        Some(match self {
            Self::Void => "void".into(),
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Vector(scalar, Size::Fixed(count @ 2..=4)) => {
                format!("{}vec{count}", scalar.names().1)
            }
            Self::Matrix { scalar, columns, rows } if columns == rows => {
                format!("{}mat{columns}", scalar.names().1)
            }
            Self::Matrix { scalar, columns, rows } => {
                format!("{}mat{columns}x{rows}", scalar.names().1)
            }
            _ => return None,
        })
    }
}

/// The bits of a constant. Vulkan leaves the rounding of microscaling formats open, and nothing
/// rounds to them at run time, so they get the bits that glslang gives them.
pub fn encode(format: FloatFormat, value: f64) -> u64 {
    let nearest = format.encode(value);
    match format {
        FloatFormat::MXINT8 => format.encode((value * 64.0).round() / 64.0),
        FloatFormat::UE8M0 if value == 0.0 => 0,
        FloatFormat::UE8M0 => format.encode(f64::from_bits(value.to_bits() >> 52 << 52)),
        _ if Scalar::Float(format).is_microscaling() => {
            nearest - u64::from(format.decode(nearest).abs() > value.abs())
        }
        _ => nearest,
    }
}
