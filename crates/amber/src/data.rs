//! The types of a buffer's numbers, and where each number lies.

use std::fmt;

use spirula_base::FloatFormat;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Component {
    Int { bits: u32, signed: bool },
    Float(FloatFormat),
}

/// A scalar, a vector or a matrix. A buffer is a sequence of its columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct DataType {
    pub component: Component,
    pub rows: u64,
    pub columns: u64,
    /// How many numbers there is room for in a column.
    pitch: u64,
}

impl Number {
    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// A decimal or hexadecimal integer, or else a float.
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|it| Self::Int(it.into())),
            None => text.parse().map(Self::Int).or(text.parse().map(Self::Float)).ok(),
        }
    }

    /// Number `index` of the series that starts with this one.
    pub fn step(self, step: Self, index: u64) -> Self {
        match (self, step) {
            (Self::Int(first), Self::Int(step)) => Self::Int(first + step * i128::from(index)),
            // Adding even zero would lose the sign of a zero.
            _ if step.as_float() == 0.0 => self,
            _ => Self::Float(self.as_float() + step.as_float() * index as f64),
        }
    }
}

impl Component {
    pub const NAMES: [&str; 11] = [
        "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
        "float", "double",
    ];

    pub fn named(name: &str) -> Option<Self> {
        let formats = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64];
        Some(match Self::NAMES.iter().position(|&known| known == name)? {
            index @ ..8 => Self::Int { bits: 8 << (index % 4), signed: index < 4 },
            index => Self::Float(formats[index - 8]),
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Int { bits, .. } => bits as usize / 8,
            Self::Float(format) => usize::from(format.bits / 8),
        }
    }

    /// `number` in this type, if it fits. Scripts write an integer's bits with either sign.
    pub fn convert(self, number: Number) -> Option<Number> {
        match (self, number) {
            (Self::Float(FloatFormat::F64), _) => Some(Number::Float(number.as_float())),
            (Self::Float(_), _) => Some(Number::Float((number.as_float() as f32).into())),
            (_, Number::Float(value)) if value.fract() == 0.0 => {
                self.convert(Number::Int(value as i128))
            }
            (_, Number::Float(_)) => None,
            (Self::Int { bits, .. }, Number::Int(value)) => {
                (-1 << (bits - 1)..1 << bits).contains(&value).then(|| self.decode(value as u64))
            }
        }
    }

    pub fn encode(self, number: Number) -> u64 {
        match (self, number) {
            (Self::Int { .. }, Number::Int(value)) => value as u64,
            (Self::Int { .. }, Number::Float(value)) => value as i128 as u64,
            (Self::Float(FloatFormat::F16), _) => truncated_half(number.as_float()),
            (Self::Float(format), _) => format.encode(number.as_float()),
        }
    }

    fn decode(self, bits: u64) -> Number {
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::Int { signed: true, .. } => {
                Number::Int(((bits << unused) as i64 >> unused).into())
            }
            Self::Int { .. } => Number::Int((bits << unused >> unused).into()),
            Self::Float(format) => Number::Float(format.decode(bits)),
        }
    }

    pub fn read(self, bytes: &[u8], offset: u64) -> Number {
        let mut word = [0; 8];
        word[..self.bytes()].copy_from_slice(&bytes[offset as usize..][..self.bytes()]);
        self.decode(u64::from_le_bytes(word))
    }

    pub fn write(self, bytes: &mut [u8], offset: u64, number: Number) {
        let word = self.encode(number).to_le_bytes();
        bytes[offset as usize..][..self.bytes()].copy_from_slice(&word[..self.bytes()]);
    }

    /// A number of this type, in as few digits as tell it from its neighbours.
    pub fn show(self, number: Number) -> impl fmt::Display {
        match number {
            Number::Int(value) => value.to_string(),
            Number::Float(value) if self.bytes() == 8 => format!("{value:?}"),
            Number::Float(value) => format!("{:?}", value as f32),
        }
    }
}

/// Amber rounds a script's `float16` data toward zero, and the scripts' results count on that.
fn truncated_half(value: f64) -> u64 {
    let nearest = FloatFormat::F16.encode(value);
    nearest - u64::from(FloatFormat::F16.decode(nearest).abs() > value.abs())
}

impl DataType {
    /// Reads `float`, `vec3<int32>` or `mat2x4<double>`, any of them with `[]` after it.
    pub fn parse(name: &str, is_std140: bool) -> Option<Self> {
        let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |it| (it, true));
        let (shape, component) = match name.split_once('<') {
            Some((shape, rest)) => (shape, rest.strip_suffix('>')?),
            None => ("", name),
        };
        let size = |digit: u8| matches!(digit, b'2'..=b'4').then(|| u64::from(digit - b'0'));
        let (columns, rows) = match *shape.as_bytes() {
            [] => (1, 1),
            [b'v', b'e', b'c', rows] => (1, size(rows)?),
            [b'm', b'a', b't', columns, b'x', rows] => (size(columns)?, size(rows)?),
            _ => return None,
        };
        let is_padded = rows == 3 || is_std140 && (is_array || columns > 1);
        let pitch = if is_padded { 4 } else { rows };
        Some(Self { component: Component::named(component)?, rows, columns, pitch })
    }

    /// How many numbers make one element.
    pub fn numbers(self) -> u64 {
        self.rows * self.columns
    }

    /// The byte offset of the number at `index`.
    pub fn offset(self, index: u64) -> u64 {
        let slot = (index / self.rows).saturating_mul(self.pitch).saturating_add(index % self.rows);
        slot.saturating_mul(self.component.bytes() as u64)
    }
}
