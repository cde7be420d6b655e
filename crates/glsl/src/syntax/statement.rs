//! Statements.

use spirula_base::Result;

use super::words::Word;
use super::{
    Declarator, Expr, ExprKind, Flag, Loop, Name, Parser, Statement, StatementKind, Variables,
};
use crate::extension as ext;
use crate::limits;
use crate::token::{Kind, Mark};

impl Parser<'_> {
    /// `{ statement* }`
    pub(super) fn compound(&mut self) -> Result<Vec<Statement>> {
        let opening = self.here();
        self.expect(Mark::OpenBrace)?;
        let (mut statements, mut labels) = (Vec::new(), 0);
        while !self.take(Mark::CloseBrace) {
            labels += u64::from(self.word() == Some(Word::Case));
            self.check(limits::LABELS, labels)?;
            if self.token().kind == Kind::End {
                return Err(self.unit.error(opening, "this `{` is never closed"));
            }
            statements.extend(self.recovering(Self::statement));
        }
        Ok(statements)
    }

    pub(super) fn sees_attributes(&self) -> bool {
        self.sees(Mark::OpenBracket) && self.ahead(1).is(Mark::OpenBracket)
    }

    /// `([[ attribute (, attribute)* ]])*`. No attribute that has an effect takes arguments.
    pub(super) fn attributes(&mut self) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        while self.sees_attributes() {
            let any = ext::ATTRIBUTES | ext::UNIFORM_CONTROL_FLOW | ext::MAXIMAL_RECONVERGENCE;
            self.unit.require(any | ext::QCOM_WAIT_QUEUES, "an attribute", self.here())?;
            self.at += 2;
            names.extend(self.list(Mark::CloseBracket, |this| {
                let name = this.any_name("an attribute")?;
                if this.take(Mark::OpenParen) {
                    this.list(Mark::CloseParen, Self::assignment)?;
                }
                Ok(name)
            })?);
            self.expect(Mark::CloseBracket)?;
        }
        Ok(names)
    }

    fn statement(&mut self) -> Result<Statement> {
        let attributes = self.attributes()?;
        let start = self.here();
        let kind = self.nested(|this| match this.word() {
            Some(Word::If) => this.if_statement(),
            Some(word @ (Word::For | Word::While | Word::Do)) => {
                this.loop_statement(word, attributes)
            }
            Some(word @ (Word::Switch | Word::Case | Word::Default)) => this.switch_part(word),
            Some(word @ (Word::Break | Word::Continue | Word::Return)) => this.jump(word),
            _ if this.sees(Mark::OpenBrace) => this.compound().map(StatementKind::Compound),
            _ => this.simple_statement(),
        })?;
        Ok(Statement { kind, span: self.since(start) })
    }

    /// `declaration | expression? ;`
    fn simple_statement(&mut self) -> Result<StatementKind> {
        if self.take(Mark::Semicolon) {
            return Ok(StatementKind::Compound(Vec::new()));
        }
        if self.sees_declaration()? {
            return Ok(StatementKind::Declaration(Box::new(self.declaration()?)));
        }
        let expr = self.expression()?;
        self.expect_semicolon()?;
        Ok(StatementKind::Expr(expr))
    }

    fn sees_declaration(&mut self) -> Result<bool> {
        Ok(match self.word() {
            Some(Word::Flag(Flag::NonUniform)) => !self.ahead(1).is(Mark::OpenParen),
            Some(Word::Identifier) => {
                self.refuse_disabled_template(true)?;
                self.word_ahead(self.after_brackets(1)) == Some(Word::Identifier)
            }
            Some(Word::Type(_) | Word::Template(_)) => {
                let start = self.at;
                self.type_specifier()?;
                let is_constructor = self.sees(Mark::OpenParen);
                self.at = start;
                !is_constructor
            }
            Some(Word::Bool(_) | Word::Else) | None => false,
            Some(_) => true,
        })
    }

    /// `if ( expression ) statement (else statement)?`
    fn if_statement(&mut self) -> Result<StatementKind> {
        self.advance();
        let (condition, then) = (self.parenthesized()?, Box::new(self.statement()?));
        let otherwise = self.take_word(Word::Else).then(|| self.statement()).transpose()?;
        Ok(StatementKind::If(condition, then, otherwise.map(Box::new)))
    }

    /// `switch ( expression ) compound | case expression : | default :`
    fn switch_part(&mut self, word: Word) -> Result<StatementKind> {
        self.advance();
        if word == Word::Switch {
            return Ok(StatementKind::Switch(self.parenthesized()?, self.compound()?));
        }
        let value = (word == Word::Case).then(|| self.expression()).transpose()?;
        self.expect(Mark::Colon)?;
        Ok(StatementKind::Case(value))
    }

    /// `break ; | continue ; | return expression? ;`
    fn jump(&mut self, word: Word) -> Result<StatementKind> {
        self.advance();
        let kind = match word {
            Word::Break => StatementKind::Break,
            Word::Continue => StatementKind::Continue,
            _ => StatementKind::Return(self.expression_unless(Mark::Semicolon)?),
        };
        self.expect_semicolon()?;
        Ok(kind)
    }

    fn expression_unless(&mut self, end: Mark) -> Result<Option<Expr>> {
        (!self.sees(end)).then(|| self.expression()).transpose()
    }

    /// `for ( simple_statement condition? ; expression? ) statement`, `while ( condition ) statement`
    /// or `do statement while ( expression ) ;`
    fn loop_statement(&mut self, word: Word, attributes: Vec<Name>) -> Result<StatementKind> {
        self.advance();
        let (mut start, mut step, tests_last) = (None, None, word == Word::Do);
        let (condition, body) = if tests_last {
            let body = self.statement()?;
            if !self.take_word(Word::While) {
                return Err(self.expected("`while`"));
            }
            let condition = self.parenthesized()?;
            self.expect_semicolon()?;
            (Some((None, condition)), body)
        } else {
            self.expect(Mark::OpenParen)?;
            let condition = if word == Word::For {
                let first = self.here();
                start = Some(Statement { kind: self.simple_statement()?, span: self.since(first) });
                let condition =
                    (!self.sees(Mark::Semicolon)).then(|| self.condition()).transpose()?;
                self.expect(Mark::Semicolon)?;
                step = self.expression_unless(Mark::CloseParen)?;
                condition
            } else {
                Some(self.condition()?)
            };
            self.expect(Mark::CloseParen)?;
            (condition, self.statement()?)
        };
        Ok(StatementKind::Loop(Box::new(Loop {
            attributes,
            start,
            condition,
            step,
            body,
            tests_last,
        })))
    }

    /// `expression | qualifier* type name = initializer`
    fn condition(&mut self) -> Result<(Option<Variables>, Expr)> {
        if !self.sees_declaration()? {
            return Ok((None, self.expression()?));
        }
        let (qualifiers, ty, name) = (self.qualifiers()?, self.type_specifier()?, self.name()?);
        self.expect(Mark::Assign)?;
        let initializer = Some(self.initializer()?);
        let declarators = vec![Declarator { name, dimensions: Vec::new(), initializer }];
        let tested = Expr { kind: ExprKind::Name(name), span: name.span };
        Ok((Some(Variables { qualifiers, ty, declarators }), tested))
    }
}
