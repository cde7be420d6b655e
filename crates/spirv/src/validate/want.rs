//! Signatures as data: what an instruction wants of its result and of each operand.

use std::fmt;

use super::Check;
use super::op::{Op, Subject};
use super::types::{Scalar, Ty, agree};
use crate::Opcode;

/// A set of types, narrowed by what it has to share with the result or another operand.
#[derive(Clone, Copy)]
pub(super) struct Want {
    /// Both are empty for any type at all.
    scalars: u8,
    shapes: u8,
    widths: &'static [u32],
    count: Option<u64>,
    is_constant: bool,
    shared: u8,
    /// The operand to share with, or else the result.
    with: Option<usize>,
}

const BOOLEAN: u8 = 1;
const UNSIGNED: u8 = 2;
const SIGNED: u8 = 4;
const FLOATING: u8 = 8;

const ONE: u8 = 1;
const VECTOR: u8 = 2;
const MATRIX: u8 = 4;
const COOPERATIVE: u8 = 8;

/// The number of components, or a cooperative matrix's scope, rows and columns.
pub(super) const COUNT: u8 = 1;
pub(super) const WIDTH: u8 = 2;
pub(super) const COMPONENT: u8 = 4;
pub(super) const TYPE: u8 = 8;

/// No result, a literal, or an operand that other rules see to.
pub(super) const ANY: Want = Want {
    scalars: 0,
    shapes: 0,
    widths: &[],
    count: None,
    is_constant: false,
    shared: 0,
    with: None,
};
/// The type of the result.
pub(super) const SAME: Want = ANY.like(TYPE);
pub(super) const BOOL: Want = Want { scalars: BOOLEAN, shapes: ONE, ..ANY };
pub(super) const INT: Want = Want { scalars: UNSIGNED | SIGNED, ..BOOL };
pub(super) const UINT: Want = Want { scalars: UNSIGNED, ..BOOL };
pub(super) const FLOAT: Want = Want { scalars: FLOATING, ..BOOL };
pub(super) const NUMBER: Want = Want { scalars: INT.scalars | FLOATING, ..BOOL };
pub(super) const SCALAR: Want = Want { scalars: NUMBER.scalars | BOOLEAN, ..BOOL };
pub(super) const INT32: Want = INT.bits(&[32]);
pub(super) const UINT32: Want = UINT.bits(&[32]);
pub(super) const FLOAT32: Want = FLOAT.bits(&[32]);
// A plural is a scalar or a vector.
pub(super) const BOOLS: Want = BOOL.or(VECTOR);
pub(super) const INTS: Want = INT.or(VECTOR);
pub(super) const UINTS: Want = UINT.or(VECTOR);
pub(super) const FLOATS: Want = FLOAT.or(VECTOR);
pub(super) const NUMBERS: Want = NUMBER.or(VECTOR);
pub(super) const SCALARS: Want = SCALAR.or(VECTOR);

/// Makes a function from an opcode to its signature: the result, and then each operand.
macro_rules! signatures {
    (fn $function:ident($type:ident) { $($($name:ident)|+ => [$($want:expr),*];)* }) => {
        fn $function(opcode: $type) -> Option<&'static [$crate::validate::want::Want]> {
            match opcode {
                $($($type::$name)|+ => Some(const { &[$($want),*] }),)*
                _ => None,
            }
        }
    };
}
pub(super) use signatures;

impl Want {
    const fn or(self, shapes: u8) -> Self {
        Self { shapes: self.shapes | shapes, ..self }
    }

    pub const fn or_cooperative(self) -> Self {
        self.or(COOPERATIVE)
    }

    pub const fn matrix(self) -> Self {
        Self { shapes: MATRIX, ..self }
    }

    pub const fn vector(self) -> Self {
        Self { shapes: VECTOR, ..self }
    }

    pub const fn vector_of(self, count: u64) -> Self {
        Self { count: Some(count), ..self.vector() }
    }

    pub const fn bits(self, widths: &'static [u32]) -> Self {
        Self { widths, ..self }
    }

    pub const fn constant(self) -> Self {
        Self { is_constant: true, ..self }
    }

    /// Shares these with the result.
    pub const fn like(self, shared: u8) -> Self {
        Self { shared, ..self }
    }

    pub const fn like_operand(self, position: usize, shared: u8) -> Self {
        Self { shared, with: Some(position), ..self }
    }

    /// Whether the type is in the set.
    #[inline]
    pub fn takes(&self, ty: Ty<'_>) -> bool {
        let scalar = match ty.scalar {
            Scalar::None => 0,
            Scalar::Bool => BOOLEAN,
            Scalar::Unsigned => UNSIGNED,
            Scalar::Signed => SIGNED,
            Scalar::Float => FLOATING,
        };
        let shape = match ty.opcode {
            Opcode::TypeMatrix => MATRIX,
            _ if ty.is_vector() => VECTOR,
            _ if ty.is_cooperative_matrix() => COOPERATIVE,
            _ => ONE,
        };
        self.scalars == 0
            || self.scalars & scalar != 0
                && self.shapes & shape != 0
                && (self.widths.is_empty() || self.widths.contains(&ty.width))
                && agree(self.count, ty.count)
    }
}

impl Subject<'_> {
    #[inline]
    pub fn must_be(self, want: Want) -> Check {
        let holds = want.takes(self.ty) && (!want.is_constant || self.is_constant());
        self.must(holds, format_args!("be {want}"))
    }
}

impl<'a> Op<'a> {
    /// Checks the result and the operands that are present.
    pub fn fit(&'a self, signature: &[Want]) -> Check {
        for (want, slot) in signature.iter().zip(0..=self.words.len()) {
            if want.scalars == 0 && want.shared == 0 {
                continue;
            }
            let subject = if slot == 0 { self.result() } else { self.value(slot - 1) };
            subject.must_be(*want)?;
            if want.shared != 0 {
                let other =
                    want.with.map_or_else(|| self.result(), |position| self.value(position));
                self.share(subject, other, want.shared)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn share(&self, subject: Subject<'_>, other: Subject<'_>, shared: u8) -> Check {
        let what = match () {
            () if subject.ty == other.ty => return Ok(()),
            () if shared & TYPE != 0 => "type",
            () if shared & COMPONENT != 0 && subject.component() != other.component() => {
                "component type"
            }
            () if shared & WIDTH != 0 && subject.width != other.width => "width",
            () if shared & COUNT != 0 && !self.have_one_shape(subject.ty, other.ty) => "shape",
            () => return Ok(()),
        };
        Err(subject.fault(format_args!("have the {what} of {}, {}", other.title(), other.ty)))
    }

    fn have_one_shape(&self, first: Ty<'_>, second: Ty<'_>) -> bool {
        if !first.is_cooperative_matrix() && !second.is_cooperative_matrix() {
            return agree(first.count, second.count);
        }
        let size = |ty: Ty<'_>, position: usize| self.cx.constants.get(ty.words[position]);
        first.opcode == second.opcode && (1..4).all(|at| agree(size(first, at), size(second, at)))
    }
}

impl fmt::Display for Want {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<_> = self.widths.iter().map(|width| format!("{width}-bit")).collect();
        let scalars = match self.scalars {
            BOOLEAN => "boolean",
            UNSIGNED => "unsigned integer",
            FLOATING => "float",
            all if all == INT.scalars => "integer",
            all if all == NUMBER.scalars => "integer or float",
            _ => "integer, float or boolean",
        };
        let shapes = [
            (ONE, "scalar"),
            (VECTOR, "vector"),
            (MATRIX, "matrix"),
            (COOPERATIVE, "cooperative matrix"),
        ];
        let shapes: Vec<_> =
            shapes.iter().filter(|it| self.shapes & it.0 != 0).map(|it| it.1).collect();
        let constant = if self.is_constant { "constant" } else { "" };
        let words = [constant, &widths.join(" or "), scalars, &shapes.join(" or ")];
        let text = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let article = if text.starts_with(['i', 'u', '8']) { "an" } else { "a" };
        write!(f, "{article} {text}")?;
        self.count.map_or(Ok(()), |count| write!(f, " of {count}"))
    }
}
