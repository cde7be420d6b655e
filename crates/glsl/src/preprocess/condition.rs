//! `#if` and its kin: their expressions, and the lines that they leave out.

use spirula_base::Result;

use super::Preprocessor;
use crate::limits;
use crate::source::Site;
use crate::syntax::parse_number;
use crate::token::{Kind, Mark, Token};
use crate::types::Scalar;

pub struct Conditional {
    opened_at: Site,
    has_else: bool,
}

impl Preprocessor<'_> {
    pub(super) fn open_conditional(&mut self, opened_at: Site, holds: bool) -> Result<()> {
        self.file.conditionals.push(Conditional { opened_at, has_else: false });
        if holds { Ok(()) } else { self.skip_branches(true) }
    }

    /// Obeys an `#elif`, `#else` or `#endif` that ends a branch that was taken.
    pub(super) fn end_branch(&mut self, directive: &str, site: Site) -> Result<()> {
        if self.next_branch(directive, site, false)? { Ok(()) } else { self.skip_branches(false) }
    }

    /// Says whether the lines after this directive are to be read.
    fn next_branch(&mut self, directive: &str, site: Site, may_take: bool) -> Result<bool> {
        let Some(conditional) = self.file.conditionals.last_mut() else {
            return Err(self.error(site, format!("`#{directive}` has no `#if`")));
        };
        if directive == "endif" {
            self.file.conditionals.pop();
            return self.end_of_directive().map(|()| true);
        }
        if std::mem::replace(&mut conditional.has_else, directive == "else") {
            return Err(self.error(site, format!("`#{directive}` cannot follow `#else`")));
        }
        match directive {
            "else" => self.end_of_directive().map(|()| may_take),
            _ => Ok(may_take && self.condition()?),
        }
    }

    fn skip_branches(&mut self, may_take: bool) -> Result<()> {
        let mut depth = 0;
        while self.file.lexer.next_line() {
            if self.file.lexer.take_hash().is_none() {
                continue;
            }
            let token = self.on_line()?;
            let directive = match self.unit.symbols.spelling(token.kind) {
                "if" | "ifdef" | "ifndef" => {
                    depth += 1;
                    continue;
                }
                "endif" if depth > 0 => {
                    depth -= 1;
                    continue;
                }
                name => ["elif", "else", "endif"].into_iter().find(|&it| it == name && depth == 0),
            };
            if let Some(directive) = directive
                && self.next_branch(directive, token.site, may_take)?
            {
                return Ok(());
            }
        }
        self.check_lexer()?;
        self.check_conditionals_closed()
    }

    pub(super) fn check_conditionals_closed(&self) -> Result<()> {
        let open = self.file.conditionals.last();
        open.map_or(Ok(()), |it| Err(self.error(it.opened_at, "this conditional has no `#endif`")))
    }

    /// Reads and evaluates the rest of an `#if` or `#elif`.
    pub(super) fn condition(&mut self) -> Result<bool> {
        let (tokens, end) = self.rest_of_line()?;
        self.in_condition = true;
        let tokens = self.expand_all(&tokens, end)?;
        self.in_condition = false;
        let (value, rest) = self.evaluate(&tokens, end)?;
        rest.first().map_or(Ok(value != 0), |&extra| Err(self.expected("an operator", extra)))
    }

    /// The value of the expression that starts `tokens`, and the tokens after it.
    pub(super) fn evaluate<'t>(
        &self,
        tokens: &'t [Token],
        end: Token,
    ) -> Result<(i64, &'t [Token])> {
        let mut evaluator = Evaluator { preprocessor: self, tokens, end, depth: 0 };
        Ok((evaluator.binary(1, true)?, evaluator.tokens))
    }
}

struct Evaluator<'p, 't> {
    preprocessor: &'p Preprocessor<'p>,
    tokens: &'t [Token],
    end: Token,
    depth: u64,
}

impl Evaluator<'_, '_> {
    fn next(&mut self) -> Token {
        self.tokens.split_off_first().copied().unwrap_or(self.end)
    }

    /// A value that `&&` or `||` throws away does not `count`, and may divide by zero.
    fn binary(&mut self, least: u8, counts: bool) -> Result<i64> {
        let mut left = self.unary(counts)?;
        while let Some(&Token { kind: Kind::Mark(mark), site, .. }) = self.tokens.first()
            && let Some(precedence) = mark.precedence().filter(|&it| it >= least)
        {
            self.next();
            let is_decided =
                matches!((mark, left != 0), (Mark::AndAnd, false) | (Mark::OrOr, true));
            let right = self.binary(precedence + 1, counts && !is_decided)?;
            left = match apply(mark, left, right) {
                None if counts => {
                    return Err(self.preprocessor.error(site, "this divides by zero"));
                }
                value => value.unwrap_or(0),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, counts: bool) -> Result<i64> {
        let (token, this) = (self.next(), self.preprocessor);
        self.depth += 1;
        limits::NESTING.check(self.depth).map_err(|error| this.blame(error, token.site))?;
        let value = match token.kind {
            Kind::Mark(Mark::Plus) => self.unary(counts)?,
            Kind::Mark(Mark::Minus) => self.unary(counts)?.wrapping_neg(),
            Kind::Mark(Mark::Tilde) => !self.unary(counts)?,
            Kind::Mark(Mark::Not) => (self.unary(counts)? == 0).into(),
            Kind::Mark(Mark::OpenParen) => match (self.binary(1, counts)?, self.next()) {
                (value, close) if close.is(Mark::CloseParen) => value,
                (_, other) => return Err(this.expected("`)`", other)),
            },
            Kind::Number(text) => match parse_number(&this.unit.symbols[text]) {
                Ok((Scalar::Int(_) | Scalar::Uint(_), bits)) => bits as i64,
                Ok(_) => return Err(this.expected("an integer", token)),
                Err(error) => return Err(this.blame(error, token.site)),
            },
            Kind::Name(name) if this.unit.is_es && counts => {
                let message = format!("the macro `{}` is not defined", &this.unit.symbols[name]);
                return Err(this.error(token.site, message));
            }
            Kind::Name(_) => 0,
            _ => return Err(this.expected("an integer", token)),
        };
        self.depth -= 1;
        Ok(value)
    }
}

fn apply(operator: Mark, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        Mark::Slash | Mark::Percent if b == 0 => return None,
        Mark::Slash => a.wrapping_div(b),
        Mark::Percent => a.wrapping_rem(b),
        Mark::Star => a.wrapping_mul(b),
        Mark::Plus => a.wrapping_add(b),
        Mark::Minus => a.wrapping_sub(b),
        Mark::ShiftLeft => a.wrapping_shl(b as u32),
        Mark::ShiftRight => a.wrapping_shr(b as u32),
        Mark::And => a & b,
        Mark::Or => a | b,
        Mark::Xor => a ^ b,
        Mark::Less => (a < b).into(),
        Mark::Greater => (a > b).into(),
        Mark::LessEqual => (a <= b).into(),
        Mark::GreaterEqual => (a >= b).into(),
        Mark::Equal => (a == b).into(),
        Mark::NotEqual => (a != b).into(),
        Mark::AndAnd => (a != 0 && b != 0).into(),
        Mark::OrOr => (a != 0 || b != 0).into(),
        _ => ((a != 0) != (b != 0)).into(),
    })
}
