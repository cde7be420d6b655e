//! Operations. Each is one [`Row`] of the table in `table.rs`, and is defined nowhere else.

mod meaning;
mod signature;
mod spelling;
mod table;

use spirula_spirv::{Glsl, Opcode, grammar};

use crate::Scalar;
use crate::expand::{Expansion, Expr, OtherForms, Site};

pub use meaning::{Formats, WithMeaning};
pub use signature::{Class, Extent, Pattern, Signature};
pub(crate) use spelling::Piece;
pub use table::Op;

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub spirv: Spirv,
    pub signature: Signature,
    pub semantics: Semantics,
    /// Of a primitive that engines implement only in part, as the row's comment says.
    pub other_forms: Option<OtherForms>,
    pub effects: Effects,
    pub uniformity: Uniformity,
    pub undefined: Option<Undefined>,
    pub commutative: bool,
    pub identity: Option<Identity>,
    /// Whether it computes a vector or a matrix of floats, and not each component from its own.
    pub mixes: bool,
    /// Whether any infinity or NaN that it gives was already in the bits of an argument.
    pub keeps_range: bool,
    /// Whether it is a formula in `f32`, whatever its own type is.
    pub is_approximate: bool,
}

/// How SPIR-V spells an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spirv {
    Core(Opcode),
    Glsl(Glsl),
    /// A load of this built-in input.
    BuiltIn(spirula_spirv::BuiltIn),
    /// An instruction of `NonSemantic.DebugPrintf`.
    DebugPrintf,
    /// Only expansions produce it.
    None,
}

/// Where an operation gets its meaning.
#[derive(Clone, Copy)]
pub enum Semantics {
    /// From a function of scalars, applied to each component: see [`Op::evaluate`].
    Scalar,
    /// Replaces a scalar in memory with this function of it and the last argument, and gives the old one.
    Atomic(Op),
    /// Combines the last argument but for a cluster size over a subgroup, with this function.
    ///
    /// Inactive lanes hold [`Op::identity`], and the order is fixed. A reduction combines lane
    /// `i` with lane `i + n/2` until one is left of each cluster. An inclusive scan combines lane
    /// `i - d` with lane `i` for `d` = 1, 2, 4 and so on; an exclusive scan then moves up one lane.
    Subgroup(Op),
    /// From each engine, as the row's comment says.
    Engine,
    /// From the primitives that it expands into. Every other operation is a primitive.
    Expansion(Expansion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    None,
    /// The result depends on which invocations are active, so it must stay where it is.
    Tangled,
    Reads,
    Writes,
    /// Orders memory, or is seen by the host.
    Synchronizes,
}

/// Which invocations get the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniformity {
    /// Those that give the same arguments.
    Arguments,
    Subgroup,
    Varying,
}

/// The value that leaves the other argument as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Zero,
    One,
    AllOnes,
    /// Of the floats, or of the signed integers.
    Greatest,
    Least,
}

/// When SPIR-V leaves the result undefined. The IR still gives one, and a checker can object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    ZeroDivisor,
    /// A zero divisor, the least integer divided by -1, or a remainder with a negative operand.
    SignedDivision,
    ShiftPastWidth,
    /// The result type cannot hold the value.
    Unrepresentable,
    FieldPastWidth,
    /// The lower bound is above the upper. Floats also have the case of `NanOperand`.
    ReversedBounds,
    /// Either operand may be the result.
    NanOperand,
    /// The lower edge is not below the upper.
    EmptyInterval,
    /// A negative base, or zero to a power that is not positive.
    BadPower,
    /// The angle of the point at zero.
    AngleOfOrigin,
    EmptyBallot,
    /// The lane to read is inactive, or outside the subgroup.
    InactiveLane,
}

impl Row {
    const fn effects(self, effects: Effects) -> Self {
        Self { effects, ..self }
    }

    const fn uniformity(self, uniformity: Uniformity) -> Self {
        Self { uniformity, ..self }
    }

    const fn undefined(self, when: Undefined) -> Self {
        Self { undefined: Some(when), ..self }
    }

    const fn other_forms(self, expand: fn(Site) -> Option<Expr>) -> Self {
        Self { other_forms: Some(OtherForms(expand)), ..self }
    }

    /// Takes part in an exchange between lanes, after which these have the same result.
    const fn tangled(self, uniformity: Uniformity) -> Self {
        self.effects(Effects::Tangled).uniformity(uniformity)
    }

    const fn commutative(self) -> Self {
        Self { commutative: true, ..self }
    }

    const fn identity(self, identity: Identity) -> Self {
        Self { identity: Some(identity), ..self }
    }

    const fn mixes(self) -> Self {
        Self { mixes: true, ..self }
    }

    const fn keeps_range(self) -> Self {
        Self { keeps_range: true, ..self }
    }
}

impl Op {
    /// Whether engines implement it, in some form at least.
    pub fn is_primitive(self) -> bool {
        !matches!(self.row().semantics, Semantics::Expansion(_))
    }

    /// The bits of its [`Identity`]. The functions that subgroups combine with have one.
    pub fn identity(self, scalar: Scalar) -> Option<u64> {
        Some(match (self.row().identity?, scalar) {
            (Identity::Zero, _) => 0,
            (Identity::One, Scalar::Float(format)) => format.encode(1.0),
            (Identity::One, _) => 1,
            (Identity::AllOnes, _) => scalar.mask(),
            (Identity::Greatest, Scalar::Float(format)) => format.encode(f64::INFINITY),
            (Identity::Greatest, _) => scalar.mask() >> 1,
            (Identity::Least, Scalar::Float(format)) => format.encode(f64::NEG_INFINITY),
            (Identity::Least, _) => (scalar.mask() >> 1) + 1,
        })
    }

    /// Whether it is a division of integers, or the remainder of one.
    pub fn divides(self) -> bool {
        matches!(self.row().undefined, Some(Undefined::ZeroDivisor | Undefined::SignedDivision))
    }

    /// Whether constant arguments would give it a constant result. One on a ballot also needs
    /// the size of a subgroup.
    pub fn is_evaluable(self) -> bool {
        self.row().effects == Effects::None && self.class() != Some(grammar::Class::NonUniform)
    }

    /// The class that SPIR-V's grammar gives it, if it is a core instruction.
    pub fn class(self) -> Option<grammar::Class> {
        match self.row().spirv {
            Spirv::Core(opcode) => opcode.row()?.class,
            _ => None,
        }
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.row().name)
    }
}

/// Turns the table into [`Op`], its rows and its scalar meanings. A row reads
/// `Name spelling (operands => result) semantics(...) .property(...);`.
///
/// `expand` takes a closure of the arguments, `site => ...` for a formula of the whole operation,
/// or the name of a function of either kind. `approximate` is `expand` for a formula in `f32`.
macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $name:ident $spelling:ident $signature:tt $semantics:ident($($meaning:tt)*)
        $(.$property:ident($($value:expr)?))*;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op { $($(#[$doc])* $name,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),*];

            pub fn row(self) -> &'static Row {
                static ROWS: &[Row] = &[$(
                    operations!(@row $semantics($($meaning)*) Row {
                        name: stringify!($name),
                        spirv: operations!(@spirv $spelling $name),
                        signature: operations!(@signature $signature),
                        semantics: Semantics::Engine,
                        other_forms: None,
                        effects: Effects::None,
                        uniformity: Uniformity::Arguments,
                        undefined: None,
                        commutative: false,
                        identity: None,
                        mixes: false,
                        keeps_range: false,
                        is_approximate: false,
                    })$(.$property($($value)?))*,
                )*];
                &ROWS[self as usize]
            }

            /// Hands the scalar meaning to `visitor` as a type of its own, to be inlined into a loop.
            pub fn with_meaning<V: WithMeaning>(self, visitor: V) -> Option<V::Output> {
                match self { $(Op::$name => operations!(@meaning visitor $semantics($($meaning)*)),)* }
            }
        }
    };

    (@spirv core $name:ident) => { Spirv::Core(spirula_spirv::Opcode::$name) };
    (@spirv glsl $name:ident) => { Spirv::Glsl(spirula_spirv::Glsl::$name) };
    (@spirv input $name:ident) => { Spirv::BuiltIn(spirula_spirv::BuiltIn::$name) };
    (@spirv printf $name:ident) => { Spirv::DebugPrintf };
    (@spirv own $name:ident) => { Spirv::None };

    (@signature (..)) => { Signature::Structural };
    (@signature ($($operand:expr),* => $result:expr)) => {
        Signature::Patterns { operands: &[$($operand),*], result: $result }
    };

    (@row scalar($meaning:expr) $row:expr) => { Row { semantics: Semantics::Scalar, ..$row } };
    (@row engine() $row:expr) => { $row };
    (@row expand(|$($argument:pat_param),+| $result:expr) $row:expr) => {
        operations!(@expansion $row, |site| {
            let [$($argument),+] = site.arguments();
            Some($result)
        })
    };
    (@row expand($site:ident => $result:expr) $row:expr) => {
        operations!(@expansion $row, |$site| Some($result))
    };
    (@row expand($function:path) $row:expr) => {
        operations!(@expansion $row, |site| Formula::apply($function, site))
    };
    (@row approximate(|$($argument:ident),+| $result:expr) $row:expr) => {
        operations!(@expansion Row { is_approximate: true, ..$row }, |site| {
            Some(exponential::approximate(site.arguments(), |[$($argument),+]| $result))
        })
    };
    (@row atomic($combine:ident) $row:expr) => {
        Row { semantics: Semantics::Atomic(Op::$combine), ..$row }
            .effects(Effects::Synchronizes)
            .uniformity(Uniformity::Varying)
    };
    (@row subgroup($combine:ident) $row:expr) => {
        Row { semantics: Semantics::Subgroup(Op::$combine), ..$row }
            .tangled(Uniformity::Varying)
    };

    (@expansion $row:expr, $function:expr) => {
        Row { semantics: Semantics::Expansion(Expansion($function)), ..$row }
    };

    (@meaning $visitor:ident scalar($meaning:expr)) => { Some($visitor.visit(meaning::on_bits($meaning))) };
    (@meaning $visitor:ident $other:ident($($ignored:tt)*)) => { None };
}
use operations;
