//! The types that an operation takes and gives, as patterns for the verifier to match.

#[derive(Clone, Copy, Debug)]
pub enum Signature {
    Patterns {
        operands: &'static [Pattern],
        result: Pattern,
    },
    /// The types follow from a composite's or a pointer's structure; the verifier has a rule for each.
    Structural,
}

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// A scalar if `count` is 1, and else a vector. Signedness is ignored.
    Number {
        class: Class,
        bits: Extent,
        count: Extent,
    },
    /// Of floats of width `W`.
    Matrix {
        rows: Extent,
        columns: Extent,
    },
    /// A struct of two members.
    Pair(&'static Pattern, &'static Pattern),
    Pointer(&'static Pattern),
    /// Exactly the result's type.
    Result,
    /// A last operand that may be left out.
    Optional(&'static Pattern),
    /// No result.
    Void,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Int,
    /// `f16`, `f32` or `f64`.
    Float,
    /// A float of any encoding.
    AnyFloat,
    /// An integer or a float.
    Numeric,
    /// A boolean, an integer or a float.
    Any,
}

/// A width or a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Any,
    Is(u32),
    /// The same wherever this letter stands in the signature.
    Variable(char),
}

pub(super) const W: Extent = Extent::Variable('W');
pub(super) const N: Extent = Extent::Variable('N');

const fn number(class: Class) -> Pattern {
    Pattern::Number { class, bits: W, count: N }
}

pub(super) const INT: Pattern = number(Class::Int);
pub(super) const FLOAT: Pattern = number(Class::Float);
pub(super) const ANY_FLOAT: Pattern = number(Class::AnyFloat).any_width();
pub(super) const NUMBER: Pattern = number(Class::Numeric);
pub(super) const VALUE: Pattern = number(Class::Any).any_width();
pub(super) const BOOL: Pattern = number(Class::Bool).any_width();
pub(super) const ANY_INT: Pattern = INT.any_width();
pub(super) const I32: Pattern = INT.bits(32).scalar();
pub(super) const INDEX: Pattern = ANY_INT.scalar();
pub(super) const SCOPE: Pattern = I32;
pub(super) const ORDER: Pattern = I32;
pub(super) const CLUSTER: Pattern = Pattern::Optional(&INDEX);
pub(super) const SAME: Pattern = Pattern::Result;
pub(super) const VOID: Pattern = Pattern::Void;
pub(super) const AN_INT: Pattern = INT.scalar();
pub(super) const A_FLOAT: Pattern = FLOAT.scalar();
pub(super) const A_NUMBER: Pattern = NUMBER.scalar();
pub(super) const A_BOOL: Pattern = BOOL.scalar();
pub(super) const A_FLOAT32: Pattern = A_FLOAT.bits(32);
pub(super) const ID: Pattern = I32.count(3);
pub(super) const BALLOT: Pattern = I32.count(4);
pub(super) const TWO_INTS: Pattern = Pattern::Pair(&INT, &INT);
pub(super) const TO_RESULT: Pattern = Pattern::Pointer(&SAME);

/// A vector with as many floats as the letter `count` stands for.
pub(super) const fn vector(count: char) -> Pattern {
    FLOAT.with(None, Some(Extent::Variable(count)))
}

pub(super) const fn matrix(rows: char, columns: char) -> Pattern {
    Pattern::Matrix { rows: Extent::Variable(rows), columns: Extent::Variable(columns) }
}

impl Signature {
    /// Whether an operand or the result has to be a float, as it need not if it is only moved.
    pub(crate) fn computes_on_floats(self) -> bool {
        let Self::Patterns { operands, result } = self else { return false };
        operands.iter().chain([&result]).any(|pattern| {
            matches!(
                pattern,
                Pattern::Number { class: Class::Float | Class::AnyFloat, .. }
                    | Pattern::Matrix { .. }
            )
        })
    }
}

impl Pattern {
    pub(super) const fn bits(self, bits: u32) -> Self {
        self.with(Some(Extent::Is(bits)), None)
    }

    pub(super) const fn any_width(self) -> Self {
        self.with(Some(Extent::Any), None)
    }

    pub(super) const fn count(self, count: u32) -> Self {
        self.with(None, Some(Extent::Is(count)))
    }

    pub(super) const fn scalar(self) -> Self {
        self.count(1)
    }

    pub(super) const fn with(
        mut self,
        new_bits: Option<Extent>,
        new_count: Option<Extent>,
    ) -> Self {
        if let Self::Number { bits, count, .. } = &mut self {
            if let Some(new) = new_bits {
                *bits = new;
            }
            if let Some(new) = new_count {
                *count = new;
            }
        }
        self
    }
}
