//! What names mean.

use spirula_base::{Error, Index, Result};
use spirula_ir::FunctionId;

use super::{Checker, Operand};
use crate::syntax::{Name, keyword_extensions};
use crate::token::Symbol;
use crate::types::Type;
use crate::unit::Span;
use crate::{builtins, extension as ext, limits};

#[derive(Clone)]
pub enum Meaning {
    Operand(Operand),
    Type(Type),
    Functions(Vec<FunctionId>),
    /// The declaration was wrong. Each use gives this error again, and it is reported once.
    Failed(Error),
}

pub struct Binding {
    pub meaning: Meaning,
    pub declared: Span,
    symbol: Symbol,
    depth: usize,
    /// The binding of the same name in an outer scope.
    hidden: Option<usize>,
}

pub struct Scopes {
    /// Those of all the open scopes, in the order of their declarations.
    bindings: Vec<Binding>,
    /// By symbol, its innermost binding.
    innermost: Vec<Option<usize>>,
    depth: usize,
}

impl Scopes {
    pub fn new(symbols: usize) -> Self {
        Self { bindings: Vec::new(), innermost: vec![None; symbols], depth: 0 }
    }

    pub fn is_global(&self) -> bool {
        self.depth == 0
    }

    pub fn find(&self, name: Symbol) -> Option<&Binding> {
        Some(&self.bindings[self.innermost[name.index()]?])
    }

    pub fn meaning(&self, name: Symbol) -> Option<&Meaning> {
        self.find(name).map(|binding| &binding.meaning)
    }

    pub fn meaning_mut(&mut self, name: Symbol) -> Option<&mut Meaning> {
        Some(&mut self.bindings[self.innermost[name.index()]?].meaning)
    }

    fn bind(&mut self, Name { symbol, span }: Name, meaning: Meaning) {
        let hidden = self.innermost[symbol.index()].replace(self.bindings.len());
        self.bindings.push(Binding { meaning, declared: span, symbol, depth: self.depth, hidden });
    }
}

impl<'a> Checker<'a> {
    pub fn text(&self, name: Name) -> &'a str {
        &self.unit.symbols[name.symbol]
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.bindings.len();
        self.scopes.depth += 1;
        let result = work(self);
        self.scopes.depth -= 1;
        for binding in self.scopes.bindings.drain(outer..) {
            self.scopes.innermost[binding.symbol.index()] = binding.hidden;
        }
        result
    }

    pub(super) fn declare(&mut self, name: Name, meaning: Meaning) -> Result<()> {
        let (unit, text, depth) = (self.unit, self.text(name), self.scopes.depth);
        if let Some(earlier) = self.scopes.find(name.symbol).filter(|it| it.depth == depth) {
            if let Meaning::Failed(error) = &earlier.meaning {
                return Err(error.clone());
            }
            let error = unit.error(name.span, format!("`{text}` is declared twice in one scope"));
            return Err(unit.relate(error, "it was first declared here", earlier.declared));
        }
        if text.starts_with("gl_") && !unit.has(ext::INTRINSICS, name.span) {
            return Err(unit.error(name.span, "names that start with `gl_` are reserved"));
        }
        self.scopes.bind(name, meaning);
        self.operations += 1;
        limits::INSTRUCTIONS.check(self.operations).map_err(|error| unit.blame(error, name.span))
    }

    /// Declares a name even if what it would mean is wrong, so that its uses cause no more errors.
    pub(super) fn declare_or_fail(&mut self, name: Name, meaning: Result<Meaning>) -> Result<()> {
        match meaning {
            Ok(meaning) => self.declare(name, meaning),
            Err(error) => self.declare(name, Meaning::Failed(error.clone())).and(Err(error)),
        }
    }

    /// The error for a name that is not the `kind` of thing that is needed.
    pub(super) fn misused(&self, name: Name, kind: &str) -> Error {
        let (unit, text) = (self.unit, self.text(name));
        let Some(Binding { meaning, declared, .. }) = self.scopes.find(name.symbol) else {
            return self.unknown(name, kind);
        };
        let actual = match meaning {
            Meaning::Failed(error) => return error.clone(),
            Meaning::Operand(_) => "variable",
            Meaning::Type(_) => "type",
            Meaning::Functions(_) => "function",
        };
        let error = unit.error(name.span, format!("`{text}` is a {actual}, not a {kind}"));
        unit.relate(error, "it is declared here", *declared)
    }

    fn unknown(&self, name: Name, kind: &str) -> Error {
        let (unit, text) = (self.unit, self.text(name));
        if let Err(error) = unit.require(keyword_extensions(text), format!("`{text}`"), name.span) {
            return error;
        }
        if let Some(feature) = builtins::left_out(text) {
            return (unit.unsupported(name.span, format!("`{text}` is")))
                .with_note(format!("spirula leaves out {feature}"));
        }
        let own = self.scopes.bindings.iter().map(|binding| &unit.symbols[binding.symbol]);
        let error = unit.error(name.span, format!("there is no {kind} called `{text}`"));
        error.suggesting(text, own.chain(builtins::names(kind)))
    }
}
