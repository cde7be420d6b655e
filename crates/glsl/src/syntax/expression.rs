//! Expressions.

use std::ops::ControlFlow::{self, Break, Continue};

use spirula_base::Result;

use super::literal::{parse_number, parse_string};
use super::words::Word;
use super::{Expr, ExprKind, Flag, Operator, Parser};
use crate::limits;
use crate::token::{Kind, Mark};
use crate::types::Scalar;
use crate::unit::Span;

/// What goes around an operand, or else the operand itself, which ends a chain.
type Link = ControlFlow<Expr, ExprKind>;

impl Parser<'_> {
    pub(super) fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// Parses an operand and then, for as long as `extend` says so, something around it.
    fn chain(
        &mut self,
        first: impl FnOnce(&mut Self) -> Result<Expr>,
        mut extend: impl FnMut(&mut Self, Expr) -> Result<Link>,
    ) -> Result<Expr> {
        let (start, outer) = (self.here(), std::mem::take(&mut self.height));
        let mut expr = first(self)?;
        loop {
            match extend(self, expr)? {
                Continue(kind) => expr = self.finish(start, kind),
                Break(whole) => {
                    self.height = self.height.max(outer);
                    return Ok(whole);
                }
            }
            self.height += 1;
            self.check(limits::OPERATORS, self.height)?;
        }
    }

    /// `assignment (, assignment)*`
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.chain(Self::assignment, |this, left| match this.take(Mark::Comma) {
            true => Ok(Continue(ExprKind::Sequence(Box::new([left, this.assignment()?])))),
            false => Ok(Break(left)),
        })
    }

    /// `assignment | { initializer (, initializer)* ,? }`
    pub(super) fn initializer(&mut self) -> Result<Expr> {
        let start = self.here();
        if !self.take(Mark::OpenBrace) {
            return self.assignment();
        }
        let items = self.nested(|this| this.list(Mark::CloseBrace, Self::initializer))?;
        Ok(self.finish(start, ExprKind::List(items)))
    }

    /// `binary ((= | += | ...) assignment | ? expression : assignment)?`
    pub(super) fn assignment(&mut self) -> Result<Expr> {
        self.nested(|this| {
            let start = this.here();
            let left = this.binary(1)?;
            let kind = match this.token().kind {
                Kind::Mark(Mark::Question) => {
                    this.advance();
                    let then = this.expression()?;
                    this.expect(Mark::Colon)?;
                    ExprKind::Choice(Box::new([left, then, this.assignment()?]))
                }
                Kind::Mark(mark) if mark == Mark::Assign || mark.compounded().is_some() => {
                    let operator =
                        Operator { mark: mark.compounded().unwrap_or(mark), span: this.advance() };
                    ExprKind::Assign(operator, Box::new([left, this.assignment()?]))
                }
                _ => return Ok(left),
            };
            Ok(this.finish(start, kind))
        })
    }

    /// Operators that bind at least this tightly.
    pub(super) fn binary(&mut self, least: u8) -> Result<Expr> {
        self.chain(Self::unary, |this, left| {
            let Kind::Mark(mark) = this.token().kind else { return Ok(Break(left)) };
            let Some(precedence) = mark.precedence().filter(|&it| it >= least) else {
                return Ok(Break(left));
            };
            let operator = Operator { mark, span: this.advance() };
            Ok(Continue(ExprKind::Binary(operator, Box::new([left, this.binary(precedence + 1)?]))))
        })
    }

    /// `(+ | - | ! | ~ | ++ | --) unary | primary suffix*`
    fn unary(&mut self) -> Result<Expr> {
        use Mark::{Decrement, Increment, Minus, Not, Plus, Tilde};
        let Kind::Mark(mark @ (Plus | Minus | Not | Tilde | Increment | Decrement)) =
            self.token().kind
        else {
            return self.chain(Self::primary, Self::suffix);
        };
        let start = self.advance();
        let operand = Box::new(self.nested(Self::unary)?);
        let kind = match mark {
            Increment | Decrement => step(mark, operand, false),
            _ => ExprKind::Unary(mark, operand),
        };
        Ok(self.finish(start, kind))
    }

    /// `[ expression ] | . name | . name ( ) | ++ | --`
    fn suffix(&mut self, base: Expr) -> Result<Link> {
        Ok(Continue(match self.token().kind {
            Kind::Mark(Mark::OpenBracket) if !self.sees_attributes() => {
                self.advance();
                let index = self.expression()?;
                self.expect(Mark::CloseBracket)?;
                ExprKind::Index(Box::new([base, index]))
            }
            Kind::Mark(Mark::Dot) => {
                self.advance();
                let name = self.any_name("a member's name")?;
                if self.take(Mark::OpenParen) {
                    self.expect(Mark::CloseParen)?;
                    ExprKind::Method(Box::new(base), name)
                } else {
                    ExprKind::Field(Box::new(base), name)
                }
            }
            Kind::Mark(mark @ (Mark::Increment | Mark::Decrement)) => {
                self.advance();
                step(mark, Box::new(base), true)
            }
            _ => return Ok(Break(base)),
        }))
    }

    /// `literal | name | name arguments | type arguments | ( expression )`
    fn primary(&mut self) -> Result<Expr> {
        let (start, unit) = (self.here(), self.unit);
        let kind = match (self.token().kind, self.word()) {
            (Kind::Number(text), _) => {
                let (scalar, bits) =
                    parse_number(&unit.symbols[text]).map_err(|it| unit.blame(it, start))?;
                let extensions = scalar.arithmetic_extensions();
                unit.require(extensions, format_args!("a `{scalar}` literal"), self.advance())?;
                ExprKind::Literal(scalar, bits)
            }
            (Kind::String(text), _) => {
                self.advance();
                ExprKind::String(
                    parse_string(&unit.symbols[text]).map_err(|it| unit.blame(it, start))?,
                )
            }
            (Kind::Mark(Mark::OpenParen), _) => return self.parenthesized(),
            (_, Some(Word::Bool(value))) => {
                self.advance();
                ExprKind::Literal(Scalar::Bool, value.into())
            }
            (_, Some(Word::Flag(Flag::NonUniform))) => {
                self.advance();
                ExprKind::NonUniform(Box::new(self.parenthesized()?))
            }
            (_, Some(Word::Identifier)) if self.ahead(1).is(Mark::OpenParen) => {
                ExprKind::Call(self.name()?, self.arguments()?)
            }
            (_, Some(Word::Identifier))
                if !self.ahead(self.after_brackets(1)).is(Mark::OpenParen) =>
            {
                self.refuse_disabled_template(false)?;
                ExprKind::Name(self.name()?)
            }
            (_, Some(Word::Identifier | Word::Type(_) | Word::Template(_))) => {
                ExprKind::Construct(Box::new(self.type_specifier()?), self.arguments()?)
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.finish(start, kind))
    }

    pub(super) fn parenthesized(&mut self) -> Result<Expr> {
        self.expect(Mark::OpenParen)?;
        if matches!(self.word(), Some(Word::Type(_))) && self.ahead(1).is(Mark::CloseParen) {
            let name = self.unit.symbols.spelling(self.token().kind);
            let error = self.unit.error(self.here(), "GLSL has no casts");
            return Err(error.with_help(format!("write `{name}(value)`")));
        }
        let inner = self.expression()?;
        self.expect(Mark::CloseParen)?;
        Ok(inner)
    }

    /// `( void? ) | ( assignment (, assignment)* )`
    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect(Mark::OpenParen)?;
        self.skip_lone_void();
        self.list(Mark::CloseParen, Self::assignment)
    }
}

fn step(mark: Mark, target: Box<Expr>, gives_old: bool) -> ExprKind {
    let operator = if mark == Mark::Increment { Mark::Plus } else { Mark::Minus };
    ExprKind::Step { operator, target, gives_old }
}
