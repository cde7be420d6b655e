//! Matches an operation's types with the patterns of its signature.

use smallvec::SmallVec;
use spirula_base::{FloatFormat, Result};

use super::operation::Use;
use crate::op::{Class, Extent, Pattern};
use crate::{Context, Scalar, Size, Type, TypeId};

/// What a letter of a signature stands for.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Bits(u32),
    Scalar,
    Components(Size),
}

struct Matcher<'a> {
    context: &'a Context,
    result: Option<TypeId>,
    letters: SmallVec<[(char, Measure); 4]>,
}

pub(super) fn check(given: &Use, operands: &[Pattern], result: Pattern) -> Result<()> {
    let required = operands.iter().filter(|it| !matches!(it, Pattern::Optional(_))).count();
    if !(required..=operands.len()).contains(&given.types.len()) {
        return Err(given.mismatch(&format!("it takes {required} arguments")));
    }
    let mut matcher =
        Matcher { context: given.context, result: given.result, letters: SmallVec::new() };
    if !given.result.map_or(matches!(result, Pattern::Void), |ty| matcher.matches(result, ty)) {
        return Err(given.mismatch(&format!("its result must be {}", explain(result))));
    }
    for (index, (&pattern, &ty)) in operands.iter().zip(given.types).enumerate() {
        if !matcher.matches(pattern, ty) {
            matcher.letters.clear();
            let rule = if matcher.matches(pattern, ty) {
                "agree with the other types in width and length".into()
            } else {
                format!("be {}", explain(pattern))
            };
            return Err(given.mismatch(&format!("argument {} must {rule}", index + 1)));
        }
    }
    Ok(())
}

impl Matcher<'_> {
    fn matches(&mut self, pattern: Pattern, ty: TypeId) -> bool {
        let types = &self.context.types;
        match (pattern, &types[ty]) {
            (Pattern::Number { class, bits, count }, shape) => {
                let measure = match *shape {
                    Type::Vector { count, .. } => Measure::Components(count),
                    _ => Measure::Scalar,
                };
                let component = types.component(ty);
                let scalar = types.scalar(component).filter(|_| types.pointee(ty).is_none());
                scalar.is_some_and(|scalar| {
                    class.holds(scalar) && self.bind(bits, Measure::Bits(scalar.bits()))
                }) && self.bind(count, measure)
            }
            (Pattern::Matrix { rows, columns }, &Type::Matrix { column, count }) => {
                let bits = Extent::Variable('W');
                self.matches(Pattern::Number { class: Class::Float, bits, count: rows }, column)
                    && self.bind(columns, Measure::Components(count))
            }
            (Pattern::Pair(&first, &second), &Type::Struct(id)) => {
                matches!(&types.structs[id].members[..], [a, b]
                    if self.matches(first, a.ty) && self.matches(second, b.ty))
            }
            (Pattern::Pointer(&inner), &Type::Pointer { pointee, .. }) => {
                self.matches(inner, pointee)
            }
            (Pattern::Result, _) => self.result == Some(ty),
            (Pattern::Optional(&inner), _) => self.matches(inner, ty),
            _ => false,
        }
    }

    fn bind(&mut self, extent: Extent, measure: Measure) -> bool {
        match (extent, measure) {
            (Extent::Any, _) => true,
            (Extent::Is(needed), Measure::Bits(bits)) => needed == bits,
            (Extent::Is(needed), Measure::Scalar) => needed == 1,
            (Extent::Is(needed), Measure::Components(count)) => {
                needed > 1 && count == Size::Fixed(needed)
            }
            (Extent::Variable(letter), _) => {
                let known = self.letters.iter().find(|(known, _)| *known == letter).copied();
                self.letters.push((letter, measure));
                known.is_none_or(|(_, known)| known == measure)
            }
        }
    }
}

impl Class {
    fn holds(self, scalar: Scalar) -> bool {
        let ieee = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64];
        match (self, scalar) {
            (Self::Float, Scalar::Float(format)) => ieee.contains(&format),
            (Self::Any, _)
            | (Self::Bool, Scalar::Bool)
            | (Self::Int | Self::Numeric, Scalar::Int(_))
            | (Self::AnyFloat | Self::Numeric, Scalar::Float(_)) => true,
            _ => false,
        }
    }
}

fn explain(pattern: Pattern) -> String {
    match pattern {
        Pattern::Number { class, bits, count } => {
            let class = match class {
                Class::Bool => "bool",
                Class::Int => "integer",
                Class::Float => "IEEE float",
                Class::AnyFloat => "float",
                Class::Numeric => "number",
                Class::Any => "bool or number",
            };
            let bits =
                if let Extent::Is(bits) = bits { format!("{bits}-bit ") } else { String::new() };
            match count {
                Extent::Is(1) => format!("a scalar {bits}{class}"),
                Extent::Is(count) => format!("a vector of {count} {bits}{class}s"),
                _ => format!("a scalar or a vector of {bits}{class}s"),
            }
        }
        Pattern::Matrix { .. } => "a matrix".into(),
        Pattern::Pair(&first, &second) => {
            format!("a struct of {} and {}", explain(first), explain(second))
        }
        Pattern::Pointer(&pointee) => format!("a pointer to {}", explain(pointee)),
        Pattern::Result => "of the result's type".into(),
        Pattern::Optional(&inner) => explain(inner),
        Pattern::Void => "nothing".into(),
    }
}
