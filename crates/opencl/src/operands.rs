//! Checks the operands of opaque instructions, which the verifier knows nothing of.

use std::fmt::Display;

use spirula_base::{Error, Result};
use spirula_ir::expand::convert::retype;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Opaque, OpaqueOperand, Scalar, Type, TypeId};

/// An opaque instruction, whose operands are checked as they are asked for.
#[derive(Clone, Copy)]
pub struct Instance<'e, 'a> {
    pub site: Site<'e>,
    pub name: &'static str,
    pub operands: &'a [OpaqueOperand],
}

impl<'e, 'a> Instance<'e, 'a> {
    pub fn new(site: Site<'e>, opaque: &'a Opaque) -> Self {
        Self { site, name: opaque.opcode.name().unwrap_or_default(), operands: &opaque.operands }
    }

    pub fn mistake(self, problem: impl Display) -> Error {
        Error::invalid(format!("{} {problem}", self.name))
    }

    pub fn needs(self, what: &str, position: usize) -> Error {
        self.mistake(format_args!("needs {what} as operand {}", position + 1))
    }

    pub fn result(self) -> Result<TypeId> {
        self.site.result.ok_or_else(|| self.mistake("cannot give void"))
    }

    /// The components of a result that is a number, a boolean or a vector, and their count.
    pub fn result_shape(self) -> Result<(Scalar, u32)> {
        shape(self.site, self.result()?).ok_or_else(|| self.mistake("gives a scalar or a vector"))
    }

    pub fn result_integer(self) -> Result<Scalar> {
        let (scalar, _) = self.result_shape()?;
        if is_integer(scalar) { Ok(scalar) } else { Err(self.mistake("gives integers")) }
    }

    pub fn value(self, position: usize) -> Result<Expr<'e>> {
        match self.operands.get(position) {
            Some(&OpaqueOperand::Value(value)) => Ok(self.site.expr(value)),
            _ => Err(self.needs("a value", position)),
        }
    }

    pub fn values(self) -> impl Iterator<Item = Expr<'e>> {
        (0..self.operands.len()).filter_map(move |position| self.value(position).ok())
    }

    pub fn pointer(self, position: usize) -> Result<Expr<'e>> {
        self.such("a pointer", position, |ty| self.site.types().pointee(ty).is_some())
    }

    pub fn integer(self, position: usize) -> Result<Expr<'e>> {
        self.such("an integer", position, |ty| matches!(self.site.types()[ty], Type::Int { .. }))
    }

    /// A scalar or a vector whose components are `wanted`.
    pub fn numbers(self, position: usize, wanted: fn(Scalar) -> bool) -> Result<Expr<'e>> {
        let fits = |ty| shape(self.site, ty).is_some_and(|(scalar, _)| wanted(scalar));
        self.such("another type", position, fits)
    }

    fn such(self, what: &str, position: usize, fits: impl Fn(TypeId) -> bool) -> Result<Expr<'e>> {
        let value = self.value(position).ok().filter(|value| fits(value.ty()));
        value.ok_or_else(|| self.needs(what, position))
    }

    pub fn literal(self, position: usize) -> Option<u32> {
        match self.operands.get(position) {
            Some(&OpaqueOperand::Literal(word)) => Some(word),
            _ => None,
        }
    }

    /// The type among the operands, such as the importer adds for a pointee.
    pub fn named_type(self) -> Option<TypeId> {
        self.operands.iter().find_map(|operand| match *operand {
            OpaqueOperand::Type(ty) => Some(ty),
            _ => None,
        })
    }

    pub fn pointee(self) -> Result<TypeId> {
        self.named_type().ok_or_else(|| self.mistake("needs a pointer to a known type"))
    }
}

pub fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int(_))
}

pub fn is_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64)
}

/// A value as one of type `ty`, from which its own may differ only in sign.
pub fn conform(value: Expr, ty: TypeId) -> Result<Expr> {
    let (site, own) = (value.site, value.ty());
    if own == ty || shape(site, own).is_some() && shape(site, own) == shape(site, ty) {
        return Ok(retype(value, ty));
    }
    let [own, ty] = [own, ty].map(|ty| site.builder().context.describe(ty));
    Err(Error::invalid(format!("this has the type {own}, where {ty} is needed")))
}

/// The components of a number, a boolean or a vector, and how many there are.
pub fn shape(site: Site, ty: TypeId) -> Option<(Scalar, u32)> {
    let types = site.types();
    let scalar = types.scalar(types.component(ty)).filter(|_| types.pointee(ty).is_none())?;
    Some((scalar, types.part_count(ty).unwrap_or(1)))
}
