//! The preprocessor: directives, includes and macros.

mod condition;
mod directive;
mod expand;
mod print;

use std::fmt::Display;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use spirula_base::{Error, Place, Result};

use self::expand::{Macro, Macros, Pending};
pub use self::print::print;
use crate::lexer::Lexer;
use crate::report::Report;
use crate::source::Site;
use crate::token::{Kind, Token};
use crate::unit::Unit;
use crate::{Options, extension, limits};

struct Preprocessor<'a> {
    options: &'a Options,
    unit: Unit,
    report: Report,
    /// The file being read.
    file: Open,
    /// The files whose `#include` is under way.
    includers: Vec<Open>,
    /// The files with `#pragma once`.
    read_once: FxHashSet<PathBuf>,
    includes: u64,
    macros: Macros,
    /// What to read before the file goes on, last first.
    pending: Vec<Pending>,
    macro_depth: u64,
    tokens_handled: u64,
    /// Whether `defined` is an operator.
    in_condition: bool,
}

struct Open {
    lexer: Lexer,
    conditionals: Vec<condition::Conditional>,
}

impl Open {
    fn new(file: &crate::source::File) -> Self {
        Self { lexer: Lexer::new(file.text.clone(), file.start), conditionals: Vec::new() }
    }
}

pub fn run(name: &str, source: &[u8], options: &Options) -> Result<(Unit, Report)> {
    let mut unit = Unit::default();
    let main = unit.sources.add(name, source, None).map_err(|error| error.at(Place::file(name)))?;
    let mut this = Preprocessor {
        options,
        file: Open::new(main),
        unit,
        report: Report::default(),
        includers: Vec::new(),
        read_once: FxHashSet::default(),
        includes: 0,
        macros: Macros::default(),
        pending: Vec::new(),
        macro_depth: 0,
        tokens_handled: 0,
        in_condition: false,
    };
    if let Err(error) = this.predefine().and_then(|()| this.read_all()) {
        this.report.error(error);
    }
    this.report.stop_at_errors()?;
    Ok((this.unit, this.report))
}

impl Preprocessor<'_> {
    fn blame(&self, error: Error, site: Site) -> Error {
        self.unit.sources.blame(&self.unit.symbols, error, site)
    }

    fn error(&self, site: Site, message: impl Display) -> Error {
        self.blame(Error::invalid(message), site)
    }

    fn expected(&self, what: &str, found: Token) -> Error {
        let description = self.unit.symbols.describe(found.kind, "line");
        self.error(found.site, format!("expected {what}, found {description}"))
    }

    fn warn(&mut self, site: Site, warning: Error) {
        self.report.warn(|| self.unit.sources.blame(&self.unit.symbols, warning, site));
    }

    fn predefine(&mut self) -> Result<()> {
        for name in extension::all_names().chain(["GL_COMPUTE_SHADER"]) {
            self.define_number(name, 1);
        }
        self.define_number("VULKAN", 100);
        for (name, body) in [("__LINE__", Macro::Line), ("__FILE__", Macro::File)] {
            self.macros.set(self.unit.symbols.intern(name), Some(Rc::new(body)));
        }
        for (name, body) in &self.options.defines {
            let text = format!("{name} {body}").replace(['\n', '\r'], " ");
            let line = Open::new(self.unit.sources.add("<command line>", text.as_bytes(), None)?);
            let main = std::mem::replace(&mut self.file, line);
            let name = self.macro_name()?;
            self.macros.set(name.0, None);
            self.define(name)?;
            self.file = main;
        }
        Ok(())
    }

    fn define_number(&mut self, name: &str, number: u32) {
        let number = self.unit.symbols.intern(&number.to_string());
        self.macros.set(self.unit.symbols.intern(name), Some(Rc::new(Macro::Number(number))));
    }

    fn read_all(&mut self) -> Result<()> {
        loop {
            let token = self.expanded()?;
            self.unit.tokens.push(token);
            if token.kind == Kind::End {
                return Ok(());
            }
        }
    }

    /// Counts work, which macros and includes can multiply without end.
    fn spend(&mut self, tokens: usize, site: Site) -> Result<()> {
        self.tokens_handled += tokens as u64;
        limits::TOKENS.check(self.tokens_handled).map_err(|error| self.blame(error, site))
    }

    /// The next token of the current line.
    fn on_line(&mut self) -> Result<Token> {
        let token = self.file.lexer.token(&mut self.unit.symbols);
        self.check_lexer()?;
        self.spend(1, token.site)?;
        Ok(token)
    }

    fn check_lexer(&mut self) -> Result<()> {
        self.file.lexer.mistake.take().map_or(Ok(()), |(error, site)| Err(self.blame(error, site)))
    }

    fn rest_of_line(&mut self) -> Result<(Vec<Token>, Token)> {
        let mut tokens = Vec::new();
        loop {
            match self.on_line()? {
                end @ Token { kind: Kind::End, .. } => return Ok((tokens, end)),
                token => tokens.push(token),
            }
        }
    }

    /// The next token of the text, obeying the directives on the way.
    fn next_in_file(&mut self) -> Result<Token> {
        loop {
            if self.file.lexer.at_line_start
                && let Some(hash) = self.file.lexer.take_hash()
            {
                self.obey(hash)?;
                continue;
            }
            let token = self.on_line()?;
            if token.kind != Kind::End {
                return Ok(token);
            }
            if !self.file.lexer.next_line() {
                self.check_conditionals_closed()?;
                match self.includers.pop() {
                    Some(includer) => self.file = includer,
                    None => return Ok(token),
                }
            }
        }
    }
}
