//! What the preprocessor hands on: the tokens, and what the directives said.

use std::fmt::Display;

use spirula_base::{Error, Result};

use crate::extension::Extensions;
use crate::source::{Site, Sources};
use crate::token::{Symbols, Token};

/// The first and the last of a run of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

#[derive(Default)]
pub struct Unit {
    /// The last is always [`Kind::End`](crate::token::Kind::End).
    pub tokens: Vec<Token>,
    pub symbols: Symbols,
    pub sources: Sources,
    pub version: Option<u32>,
    pub is_es: bool,
    /// The extensions that are enabled from a token on.
    pub extensions: Vec<(u32, Extensions)>,
    /// The directives that outlive preprocessing, each with the token that it precedes.
    pub directives: Vec<(u32, String)>,
}

impl Unit {
    pub fn has_pragma(&self, name: &str) -> bool {
        self.directives.iter().any(|(_, text)| text.strip_prefix("#pragma ") == Some(name))
    }

    pub fn enabled(&self, span: Span) -> Extensions {
        let count = self.extensions.partition_point(|&(from, _)| from <= span.first);
        self.extensions[..count].last().map_or_else(Extensions::default, |&(_, set)| set)
    }

    pub fn has(&self, requirement: Extensions, span: Span) -> bool {
        self.enabled(span).satisfies(requirement)
    }

    pub fn require(&self, requirement: Extensions, what: impl Display, span: Span) -> Result<()> {
        if self.has(requirement, span) {
            return Ok(());
        }
        let name = requirement.first_name();
        Err((self.error(span, format!("{what} needs the extension {name}")))
            .with_help(format!("add `#extension {name} : require` after `#version`")))
    }

    pub fn site(&self, span: Span) -> Site {
        let [first, last] = [span.first, span.last].map(|index| self.tokens[index as usize].site);
        self.sources.join(first, last)
    }

    pub fn blame(&self, error: Error, span: Span) -> Error {
        self.sources.blame(&self.symbols, error, self.site(span))
    }

    #[cold]
    pub fn error(&self, span: Span, message: impl Display) -> Error {
        self.blame(Error::invalid(message), span)
    }

    pub fn unsupported(&self, span: Span, what: impl Display) -> Error {
        self.blame(Error::unsupported(format!("{what} not supported")), span)
    }

    /// Adds another place to an error.
    pub fn relate(&self, error: Error, part: impl Display, span: Span) -> Error {
        error.with_related(part, self.sources.place(self.sources.outermost(self.site(span))))
    }
}
