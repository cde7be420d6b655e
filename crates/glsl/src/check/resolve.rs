//! Turns written types into types.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_ir::{Decorated, Size, StructId};

use super::lower::Layout;
use super::qualifiers::On;
use super::scope::Meaning;
use super::{Checker, Flags, Typed};
use crate::syntax::{Dimensions, Expr, Name, TypeKind, TypeSpec, Variables};
use crate::token::Symbol;
use crate::types::{Scalar, Type};
use crate::unit::Span;
use crate::{extension as ext, limits};

#[derive(Clone, Default)]
pub struct Record {
    pub name: Option<Name>,
    /// Empty in a block that is only declared ahead.
    pub fields: Rc<[Field]>,
    pub by_name: Rc<FxHashMap<Symbol, u32>>,
    pub block: Option<BlockFacts>,
    pub traits: Traits,
}

#[derive(Clone, Copy)]
pub struct BlockFacts {
    pub id: StructId,
    pub layout: Layout,
    /// Of the address in a reference.
    pub alignment: u32,
}

#[derive(Clone)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub flags: Flags,
    pub row_major: Option<bool>,
    pub offset: Option<u32>,
    pub alignment: Option<u32>,
    pub decorations: Vec<Decorated>,
    /// Whether this array is to take its length from its indices.
    pub is_implicit: bool,
}

/// What a type is or holds.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub depth: u64,
    /// A length that specialization gives counts as one.
    pub scalars: u64,
    pub has_bool: bool,
    pub has_unsized: bool,
    pub has_tensor: bool,
    /// Something that only an invocation's own variables can hold.
    pub has_private: bool,
}

impl Checker<'_> {
    pub(super) fn traits(&self, ty: Type) -> Traits {
        let length = |count: Option<Size>| u64::from(count.and_then(Size::fixed).unwrap_or(1));
        match ty {
            Type::Record(id) => self.records[id].traits,
            Type::Array(element, count) => {
                let part = self.traits(self.parts[element]);
                Traits {
                    depth: part.depth + 1,
                    scalars: part.scalars.saturating_mul(length(count)),
                    has_unsized: part.has_unsized || count.is_none(),
                    ..part
                }
            }
            _ => Traits {
                scalars: length(ty.length()),
                has_bool: ty.scalar() == Some(Scalar::Bool),
                has_tensor: matches!(ty, Type::Tensor(..)),
                has_private: ty.is_cooperative()
                    || matches!(ty, Type::TensorLayout(_) | Type::TensorView(_))
                    || ty.scalar().is_some_and(|scalar| scalar.bits() < 8),
                ..Traits::default()
            },
        }
    }

    pub(super) fn is_block(&self, ty: Type) -> bool {
        matches!(ty, Type::Record(id) if self.records[id].block.is_some())
    }

    pub(super) fn resolve(&mut self, spec: &TypeSpec) -> Result<Type> {
        self.here = spec.span;
        let ty = match &spec.kind {
            &TypeKind::BuiltIn(ty) if self.unit.is_es && ty.scalar() == Some(Scalar::DOUBLE) => {
                self.unit.require(ext::FLOAT64, "in ES, `double`", spec.span).map(|()| ty)?
            }
            &TypeKind::BuiltIn(ty) => ty,
            &TypeKind::Named(name) => match self.scopes.meaning(name.symbol) {
                Some(&Meaning::Type(ty)) => ty,
                _ => return Err(self.misused(name, "type")),
            },
            TypeKind::Struct(name, members) => {
                let ty = self.fields(members, On::StructMember).and_then(|fields| {
                    let record = self.record(*name, fields, spec.span)?;
                    Ok(Type::Record(self.records.push(record)))
                });
                if let Some(name) = *name {
                    self.declare_or_fail(name, ty.clone().map(Meaning::Type))?;
                }
                ty?
            }
            TypeKind::Template(template, parameters) => {
                self.template(*template, parameters, spec.span)?
            }
            TypeKind::Spirv(intrinsic) => self.spirv_type(intrinsic)?,
        };
        self.with_dimensions(ty, &spec.dimensions)
    }

    pub(super) fn with_dimensions(
        &mut self,
        mut ty: Type,
        dimensions: &Dimensions,
    ) -> Result<Type> {
        for dimension in dimensions.iter().rev() {
            if ty == Type::Void {
                return Err(self.error("an array cannot hold `void`"));
            }
            let count =
                dimension.as_ref().map(|it| self.length_of(it, "an array's length")).transpose()?;
            ty = self.parts.array(ty, count);
            self.check(limits::TYPE_DEPTH, self.traits(ty).depth)?;
        }
        Ok(ty)
    }

    pub(super) fn fields(&mut self, members: &[Variables], on: On) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for member in members {
            if let TypeKind::Struct(name, _) = member.ty.kind {
                let error = self.unit.error(
                    name.map_or(member.ty.span, |it| it.span),
                    "a struct cannot be defined inside a struct or a block",
                );
                return Err(error.with_help("define it before"));
            }
            let (qualifiers, base) =
                (self.qualifiers(&member.qualifiers, on)?, self.resolve(&member.ty)?);
            for declarator in &member.declarators {
                self.here = declarator.name.span;
                let ty = self.with_dimensions(base, &declarator.dimensions)?;
                let problem = match ty {
                    _ if declarator.initializer.is_some() => Some("have an initializer"),
                    _ if self.traits(ty).has_tensor => Some("be a tensor"),
                    Type::Void => Some("be `void`"),
                    Type::Array(element, _) if self.traits(self.parts[element]).has_unsized => {
                        Some("leave an inner length open")
                    }
                    Type::Array(_, None) if on == On::StructMember => Some("leave its length open"),
                    _ => None,
                };
                if let Some(problem) = problem {
                    return Err(self
                        .unit
                        .error(declarator.name.span, format!("a member cannot {problem}")));
                }
                fields.push(Field {
                    name: declarator.name,
                    ty,
                    flags: qualifiers.flags,
                    row_major: qualifiers.row_major,
                    offset: qualifiers.offset,
                    alignment: qualifiers.alignment,
                    decorations: qualifiers.decorations.clone(),
                    is_implicit: false,
                });
            }
        }
        Ok(fields)
    }

    pub(super) fn record(
        &mut self,
        name: Option<Name>,
        fields: Vec<Field>,
        span: Span,
    ) -> Result<Record> {
        let (mut by_name, mut traits) = (FxHashMap::default(), Traits::default());
        for (index, field) in (0..).zip(&fields) {
            if let Some(earlier) = by_name.insert(field.name.symbol, index) {
                let message = format!("two members are called `{}`", self.text(field.name));
                let error = self.unit.error(field.name.span, message);
                return Err(self.unit.relate(
                    error,
                    "the first is here",
                    fields[earlier as usize].name.span,
                ));
            }
            let part = self.traits(field.ty);
            traits.depth = traits.depth.max(part.depth + 1);
            traits.scalars = traits.scalars.saturating_add(part.scalars);
            traits.has_bool |= part.has_bool;
            traits.has_unsized |= part.has_unsized;
            traits.has_private |= part.has_private;
        }
        self.here = name.map_or(span, |name| name.span);
        if fields.is_empty() {
            return Err(self.error("a struct or a block needs at least one member"));
        }
        self.check(limits::TYPE_DEPTH, traits.depth)?;
        self.check(limits::MEMBERS, fields.len() as u64)?;
        Ok(Record { name, fields: fields.into(), by_name: by_name.into(), block: None, traits })
    }

    /// A constant expression, which specialization may still change.
    pub(super) fn constant_expression(&mut self, expr: &Expr) -> Result<Typed> {
        let outer = std::mem::replace(&mut self.wants_constant, true);
        let (_, value) = self.region(|this| this.value(expr));
        self.wants_constant = outer;
        match value? {
            typed if typed.value.constant().is_some() => Ok(typed),
            _ => Err(self.unit.error(expr.span, "this must be a constant expression")),
        }
    }

    /// A constant that may be 0, as a length or as a type's parameter.
    pub fn size(&mut self, typed: Typed, span: Span) -> Result<Size> {
        let Some(constant) = typed.value.constant().filter(|_| typed.ty.is_integer()) else {
            return Err(self.wrong_type(span, "a constant integer", typed.ty));
        };
        let Some(number) = self.known(typed) else { return Ok(Size::Constant(constant)) };
        u32::try_from(number).map(Size::Fixed).map_err(|_| {
            let problem = if number < 0 { "negative" } else { "too large" };
            self.unit.error(span, format!("this is {number}, which is {problem}"))
        })
    }

    pub(super) fn size_of(&mut self, expr: &Expr) -> Result<Size> {
        let typed = self.constant_expression(expr)?;
        self.size(typed, expr.span)
    }

    pub(super) fn length_of(&mut self, expr: &Expr, what: &str) -> Result<Size> {
        match self.size_of(expr)? {
            Size::Fixed(0) => Err(self.unit.error(expr.span, format!("{what} must be at least 1"))),
            size => Ok(size),
        }
    }

    pub(super) fn literal_integer(&mut self, expr: &Expr) -> Result<u32> {
        let fixed = self.size_of(expr)?.fixed();
        fixed.ok_or_else(|| {
            self.unit.error(expr.span, "this cannot depend on a specialization constant")
        })
    }
}
