//! What a profile says of cooperative matrices, and how its file spells that.

use std::fmt;

use serde::{Deserialize, Serialize};
use spirula_base::FloatFormat;
use spirula_ir::{AssignmentRule, CellBit};
use spirula_spirv::CooperativeMatrixUse as Use;

/// Multiply-adds that a device has: each of the shapes with each of the types.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MatrixSupport {
    pub shapes: Vec<Shape>,
    pub types: Vec<MatrixTypes>,
    #[serde(default)]
    pub scope: MatrixScope,
    #[serde(default)]
    pub saturating: bool,
    /// If given, every multiple of a shape will do whose sides are no longer than this.
    pub multiples_up_to: Option<u32>,
    /// If given, only in workgroups of exactly this many.
    pub invocations: Option<u32>,
}

/// M, N and K.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shape(pub [u32; 3]);

/// The elements of A, B, C and the result, under the names of a job's types.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct MatrixTypes(pub [String; 4]);

impl MatrixTypes {
    /// Each type that Vulkan has for them, with its `VkComponentTypeKHR`.
    pub const COMPONENTS: [(&str, i32); 14] = [
        ("f16", 0),
        ("f32", 1),
        ("f64", 2),
        ("i8", 3),
        ("i16", 4),
        ("i32", 5),
        ("i64", 6),
        ("u8", 7),
        ("u16", 8),
        ("u32", 9),
        ("u64", 10),
        ("bf16", 1000141000),
        ("e4m3", 1000491002),
        ("e5m2", 1000491003),
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MatrixScope {
    #[default]
    Subgroup,
    Workgroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MatrixUse {
    A,
    B,
    #[serde(rename = "accumulator")]
    Accumulator,
}

/// An [`AssignmentRule`], as a file has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    uses: Vec<MatrixUse>,
    element_bits: Option<u32>,
    lane: Bits,
    #[serde(default)]
    index: Bits,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Bits(Vec<CellBit>);

impl MatrixSupport {
    /// Whether a side of one of its shapes allows a matrix's side of `size`.
    pub fn allows_side(&self, side: u32, size: u32) -> bool {
        size == side
            || self.multiples_up_to.is_some_and(|most| size.is_multiple_of(side) && size <= most)
    }
}

impl Assignment {
    pub(super) fn rule(&self) -> AssignmentRule {
        let uses = self.uses.iter().map(|usage| match usage {
            MatrixUse::A => Use::MatrixAKHR,
            MatrixUse::B => Use::MatrixBKHR,
            MatrixUse::Accumulator => Use::MatrixAccumulatorKHR,
        });
        let (lane, index) = (self.lane.0.clone(), self.index.0.clone());
        AssignmentRule { uses: uses.collect(), element_bits: self.element_bits, lane, index }
    }
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let side = |side: &str| side.trim().parse().ok().filter(|&side| side > 0);
        let sides: Option<Vec<u32>> = text.split('x').map(side).collect();
        let shape = sides.and_then(|sides| sides.try_into().ok()).map(Self);
        shape.ok_or_else(|| format!("a shape is M, N and K, as in \"16x8x16\", not {text:?}"))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [m, n, k] = self.0;
        write!(f, "{m}x{n}x{k}")
    }
}

impl From<Shape> for String {
    fn from(shape: Shape) -> Self {
        shape.to_string()
    }
}

impl TryFrom<String> for MatrixTypes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let integers = [8, 16, 32, 64].map(|bits| [format!("i{bits}"), format!("u{bits}")]);
        let floats = FloatFormat::ALL.map(|format| format.to_string());
        let known = [integers.as_flattened(), &floats].concat();
        let names: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            return Err(format!("unknown type `{name}`, expected `{}`", known.join("`, `")));
        }
        names.try_into().map(Self).map_err(|_| {
            format!(
                "types are those of A, B, C and the result, as in \"f16 f16 f32 f32\", not {text:?}"
            )
        })
    }
}

impl From<MatrixTypes> for String {
    fn from(types: MatrixTypes) -> Self {
        types.0.join(" ")
    }
}

impl TryFrom<String> for Bits {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut bits = Vec::new();
        for word in text.split_whitespace() {
            let number = |letter| word.strip_prefix(letter)?.parse().ok().filter(|&it| it < 32);
            let bit = number('r').map(CellBit::Row).or(number('c').map(CellBit::Column));
            match bit {
                Some(bit) if !bits.contains(&bit) => bits.push(bit),
                Some(_) => return Err(format!("the bit {word} is given twice")),
                None => return Err(format!("a bit is r0 to r31 or c0 to c31, not {word:?}")),
            }
        }
        Ok(Self(bits))
    }
}

impl From<Bits> for String {
    fn from(bits: Bits) -> Self {
        let words = bits.0.iter().map(|bit| match bit {
            CellBit::Row(number) => format!("r{number}"),
            CellBit::Column(number) => format!("c{number}"),
        });
        words.collect::<Vec<_>>().join(" ")
    }
}
