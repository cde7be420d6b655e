//! Parses tokens into a tree. Each production of the grammar stands above its function.

mod declaration;
mod expression;
mod literal;
mod statement;
mod tree;
mod words;

use spirula_base::{Error, Index, Limit, Result};

pub use self::literal::parse_number;
pub use self::tree::*;
use self::words::Word;
pub use self::words::{Flag, Storage, Template};
use crate::extension::Extensions;
use crate::limits;
use crate::report::Report;
use crate::token::{Kind, Mark, Token};
use crate::unit::{Span, Unit};

struct Parser<'a> {
    unit: &'a Unit,
    report: &'a mut Report,
    /// By symbol.
    words: Vec<(Word, Extensions)>,
    at: u32,
    nesting: u64,
    /// How deep the tree is here, counting the operators that a loop has chained.
    height: u64,
}

pub fn parse(unit: &Unit, report: &mut Report) -> Vec<Declaration> {
    let words = unit.symbols.all().map(words::word).collect();
    let mut parser = Parser { unit, report, words, at: 0, nesting: 0, height: 0 };
    if unit.version.is_none() {
        let error = unit.error(parser.here(), "a shader must start with `#version`");
        parser.report.error(error.with_help("add `#version 460` as the first line"));
    }
    let mut declarations = Vec::new();
    while parser.token().kind != Kind::End {
        if !parser.take(Mark::Semicolon) {
            declarations.extend(parser.recovering(Parser::external_declaration));
        }
    }
    declarations
}

/// The extensions that would make a keyword of a name.
pub fn keyword_extensions(name: &str) -> Extensions {
    words::word(name).1
}

impl Parser<'_> {
    fn ahead(&self, count: u32) -> Token {
        self.unit.tokens[((self.at + count) as usize).min(self.unit.tokens.len() - 1)]
    }

    fn token(&self) -> Token {
        self.ahead(0)
    }

    fn advance(&mut self) -> Span {
        let span = self.here();
        self.at += u32::from(self.token().kind != Kind::End);
        span
    }

    fn here(&self) -> Span {
        Span { first: self.at, last: self.at }
    }

    fn since(&self, start: Span) -> Span {
        Span { last: self.at.saturating_sub(1).max(start.first), ..start }
    }

    /// What the token would be with the right extensions, and which those are.
    fn possible_word(&self, ahead: u32) -> Option<(Word, Extensions)> {
        Some(self.words[self.ahead(ahead).name()?.index()])
    }

    fn word_ahead(&self, ahead: u32) -> Option<Word> {
        let (word, extensions) = self.possible_word(ahead)?;
        Some(if self.unit.has(extensions, self.here()) { word } else { Word::Identifier })
    }

    fn word(&self) -> Option<Word> {
        self.word_ahead(0)
    }

    fn sees(&self, mark: Mark) -> bool {
        self.token().is(mark)
    }

    fn take(&mut self, mark: Mark) -> bool {
        let is_there = self.sees(mark);
        self.at += u32::from(is_there);
        is_there
    }

    fn take_word(&mut self, word: Word) -> bool {
        let is_there = self.word() == Some(word);
        self.at += u32::from(is_there);
        is_there
    }

    fn expect(&mut self, mark: Mark) -> Result<()> {
        if self.take(mark) { Ok(()) } else { Err(self.expected(mark)) }
    }

    /// Goes on as if a semicolon were there where a line ends without one.
    fn expect_semicolon(&mut self) -> Result<()> {
        if self.take(Mark::Semicolon) {
            return Ok(());
        }
        let last = Span { first: self.at - 1, last: self.at - 1 };
        let [before, after] = [last, self.here()].map(|span| {
            let site = self.unit.sources.outermost(self.unit.site(span));
            (
                self.unit.sources.file_index(site),
                self.unit.sources.file(site).position(site.start).0,
            )
        });
        if before == after {
            return Err(self.expected(Mark::Semicolon));
        }
        let spelling = self.unit.symbols.spelling(self.unit.tokens[last.first as usize].kind);
        self.report.error(self.unit.error(last, format!("expected `;` after `{spelling}`")));
        Ok(())
    }

    fn expected(&self, what: impl std::fmt::Display) -> Error {
        let (unit, here, kind) = (self.unit, self.here(), self.token().kind);
        let found = unit.symbols.describe(kind, "file");
        match (self.word(), kind) {
            (Some(Word::Unsupported(feature)), _) => unit
                .unsupported(here, format!("{found} is"))
                .with_note(format!("spirula leaves out {feature}")),
            (Some(Word::Reserved), _) => unit.error(here, format!("{found} is a reserved word")),
            (_, Kind::Stray(text)) if unit.symbols[text] == *"\"" => {
                unit.error(here, "this string does not end on its line")
            }
            (_, Kind::Stray(text)) => {
                let code = unit.symbols[text].chars().next().map_or(0, u32::from);
                unit.error(here, format!("the character U+{code:04X} can only be in a comment"))
            }
            _ => unit.error(here, format!("expected {what}, found {found}")),
        }
    }

    /// Any name, a keyword too.
    fn any_name(&mut self, what: &str) -> Result<Name> {
        let symbol = self.token().name().ok_or_else(|| self.expected(what))?;
        Ok(Name { symbol, span: self.advance() })
    }

    fn name(&mut self) -> Result<Name> {
        match self.word() {
            Some(Word::Identifier) | None => self.any_name("a name"),
            Some(_) => Err(self.expected("a name").with_note("a keyword cannot be a name")),
        }
    }

    /// `item (, item)*`, or nothing, and then `close`.
    fn list<T>(
        &mut self,
        close: Mark,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() {
                if !self.take(Mark::Comma) {
                    return Err(self.expected(format!("`,` or {close}")));
                }
                if close == Mark::CloseBrace && self.take(close) {
                    break;
                }
            }
            self.check(limits::PARTS, items.len() as u64 + 1)?;
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// How far ahead the first token after any array brackets is, if those start at `ahead`.
    fn after_brackets(&self, mut ahead: u32) -> u32 {
        let mut depth = 0;
        loop {
            match self.ahead(ahead).kind {
                Kind::Mark(Mark::OpenBracket) if depth < limits::NESTING.most => depth += 1,
                Kind::Mark(Mark::CloseBracket) if depth > 0 => depth -= 1,
                Kind::End | Kind::Mark(Mark::Semicolon | Mark::OpenBracket) => return ahead,
                _ if depth == 0 => return ahead,
                _ => {}
            }
            ahead += 1;
        }
    }

    /// Nothing after a limit is parsed, since that would only meet it again.
    fn check(&mut self, limit: Limit, count: u64) -> Result<()> {
        limit.check(count).map_err(|error| {
            let error = self.unit.blame(error, self.here());
            self.at = self.unit.tokens.len() as u32 - 1;
            error
        })
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check(limits::NESTING, self.nesting + 1)?;
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    /// After an error, goes on from the end of the declaration or statement.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.at;
        let error = match parse(self) {
            Ok(parsed) => return Some(parsed),
            Err(error) => error,
        };
        let is_echo = self.token().kind == Kind::End && !self.report.errors.is_empty();
        if !is_echo {
            self.report.error(error);
        }
        let failed_at = if self.report.is_full() { u32::MAX } else { self.at };
        let (mut braces, mut in_for_header) = (0, false);
        self.at = if self.token().kind == Kind::End { self.at } else { start };
        while self.token().kind != Kind::End {
            let is_past = self.at >= failed_at;
            in_for_header |= braces == 0 && self.word() == Some(Word::For);
            match self.token().kind {
                Kind::Mark(Mark::CloseBrace) if braces == 0 && is_past && self.at > start => break,
                Kind::Mark(Mark::OpenBrace) => braces += 1,
                Kind::Mark(Mark::CloseBrace) => braces = 0.max(braces - 1),
                Kind::Mark(Mark::CloseParen) => in_for_header &= self.ahead(1).is(Mark::Semicolon),
                _ => {}
            }
            let ends = self.sees(Mark::Semicolon) && !in_for_header
                || self.sees(Mark::CloseBrace) && !self.goes_on_after_brace();
            self.advance();
            if ends && braces == 0 && is_past && self.word() != Some(Word::Else) {
                break;
            }
        }
        None
    }

    /// Whether the `}` here closes a block or an initializer, whose declaration ends later.
    fn goes_on_after_brace(&self) -> bool {
        let has_name = self.word_ahead(1) == Some(Word::Identifier);
        self.ahead(self.after_brackets(1 + u32::from(has_name))).is(Mark::Semicolon)
    }
}
