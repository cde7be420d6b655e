//! The notation for signatures.

use spirula_ir::Size;

use super::Row;
use crate::check::{Parameter, Passing, Signature};
use crate::types::{Scalar, Type};

/// One signature, such as `T[N], out int[N] -> T[N]`. A row separates its own with `;`.
///
/// A type is a name, `T`, or the `signed` or `unsigned` integer as wide as `T`. In brackets may
/// follow a length, or the shape of the first such argument: `N` for a scalar or a vector, `V` for
/// a vector, `L` for a vector that core GLSL lacks and `M` for a matrix. `any` is for the function's
/// own code to check, and so is a last `...`. Before a type, `const` wants a constant, and `place`
/// the variable itself.
pub struct Form {
    pub row: Row,
    text: &'static str,
    parameters: Vec<(Passing, Pattern)>,
    result: Pattern,
}

#[derive(Clone, Copy)]
struct Pattern(Base, Shape);

#[derive(Clone, Copy)]
enum Base {
    Named(Type),
    Chosen,
    Signed,
    Unsigned,
    Any,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Own,
    Length(u32),
    ScalarOrVector,
    Vector,
    LongVector,
    Matrix,
}

impl Pattern {
    fn read(text: &str) -> Self {
        let (base, shape) = text.trim_end_matches(']').split_once('[').unwrap_or((text, ""));
        let base = match base {
            "T" => Base::Chosen,
            "signed" => Base::Signed,
            "unsigned" => Base::Unsigned,
            "any" => Base::Any,
            "void" => Base::Named(Type::Void),
            _ => Base::Named(Type::named(base).expect("the tables name only types").0),
        };
        let shape = match shape {
            "" => Shape::Own,
            "N" => Shape::ScalarOrVector,
            "V" => Shape::Vector,
            "L" => Shape::LongVector,
            "M" => Shape::Matrix,
            _ => Shape::Length(shape.parse().expect("the tables have only these shapes")),
        };
        Self(base, shape)
    }

    fn instance(self, chosen: Scalar, shape: Type) -> Option<Type> {
        let scalar = match self.0 {
            Base::Any => return None,
            Base::Named(Type::Scalar(scalar)) => scalar,
            Base::Named(ty) => return Some(ty),
            Base::Chosen => chosen,
            Base::Signed => Scalar::Int(chosen.bits()),
            Base::Unsigned => Scalar::Uint(chosen.bits()),
        };
        Some(match self.1 {
            Shape::Own => Type::Scalar(scalar),
            Shape::Length(count) => Type::Vector(scalar, Size::Fixed(count)),
            _ => shape.with_scalar(scalar),
        })
    }
}

impl Form {
    pub fn all_of(row: Row) -> impl Iterator<Item = Self> {
        row.signatures.split("; ").map(move |text| {
            let (parameters, result) = text.split_once("-> ").unwrap_or((text, "void"));
            let parameters =
                parameters.trim_end().split(", ").filter(|it| !matches!(*it, "" | "..."));
            let parameters = parameters.map(|parameter| match parameter.split_once(' ') {
                Some(("const", ty)) => (Passing::Constant, Pattern::read(ty)),
                Some(("out", ty)) => (Passing::Out, Pattern::read(ty)),
                Some(("place", ty)) => (Passing::Place, Pattern::read(ty)),
                _ => (Passing::In, Pattern::read(parameter)),
            });
            Self { row, text, parameters: parameters.collect(), result: Pattern::read(result) }
        })
    }

    /// The overloads that may suit arguments of these types. `T` is an extension's type only if an
    /// argument is, so that `sqrt(small_integer)` stays a `float`.
    pub fn instances(&self, arguments: &[Type], is_es: bool) -> impl Iterator<Item = Signature> {
        let is_variadic = self.text.contains("...");
        let shape = self
            .shape(arguments)
            .filter(|_| is_variadic || arguments.len() == self.parameters.len());
        let scalars = if self.row.scalars.is_empty() { &[Scalar::FLOAT] } else { self.row.scalars };
        let is_offered = move |&scalar: &Scalar| {
            scalar.bits() == 32
                || scalar == Scalar::DOUBLE && !is_es
                || scalars.len() == 1
                || arguments.iter().any(|ty| ty.scalar() == Some(scalar))
        };
        scalars.iter().copied().filter(is_offered).filter_map(move |chosen| {
            let shape = shape?;
            let parameter = |&(passing, pattern): &(_, Pattern)| Parameter {
                ty: pattern.instance(chosen, shape),
                passing,
            };
            let result = self.result.instance(chosen, shape).unwrap_or(Type::Void);
            Some(Signature {
                parameters: self.parameters.iter().map(parameter).collect(),
                result,
                is_variadic,
            })
        })
    }

    fn shape(&self, arguments: &[Type]) -> Option<Type> {
        let mut pairs = self.parameters.iter().map(|(_, pattern)| pattern.1).zip(arguments);
        let Some((shape, &ty)) =
            pairs.find(|(shape, _)| !matches!(shape, Shape::Own | Shape::Length(_)))
        else {
            return Some(Type::Void);
        };
        let fits = match ty {
            Type::Scalar(_) => shape == Shape::ScalarOrVector,
            Type::CoopVector(..) => matches!(shape, Shape::ScalarOrVector | Shape::LongVector),
            Type::Vector(_, Size::Fixed(2..=4)) => {
                matches!(shape, Shape::ScalarOrVector | Shape::Vector)
            }
            Type::Vector(..) => shape != Shape::Matrix,
            Type::Matrix { .. } => shape == Shape::Matrix,
            _ => false,
        };
        fits.then_some(ty)
    }

    pub fn describe(&self, name: &str) -> String {
        let parameters =
            self.text.split("->").next().unwrap_or("").trim_end().replace("place ", "");
        let scalars: Vec<_> = self.row.scalars.iter().map(Scalar::to_string).collect();
        match parameters.contains('T') {
            true => format!("`{name}({parameters})`, where T is one of {}", scalars.join(", ")),
            false => format!("`{name}({parameters})`"),
        }
    }
}
