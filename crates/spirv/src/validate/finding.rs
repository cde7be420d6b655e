//! A broken rule: cheap while the validator works, and given its text and places at the end.

use std::fmt;

use spirula_base::{Error, ErrorKind, Place, SourceKind};

use super::debug_source::source_of;
use crate::{Id, Instruction, Module};

/// A rule that a module breaks.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The whole report. Its place is in the module's own file.
    pub error: Error,
    /// The offending instruction, as assembly.
    pub instruction: Option<String>,
    /// The line of the program that the instruction was compiled from, if the module says.
    pub source: Option<Place>,
}

impl From<Error> for Box<Finding> {
    fn from(error: Error) -> Self {
        Box::new(Finding { error, instruction: None, source: None })
    }
}

pub(super) type Check<T = ()> = Result<T, Fault>;

pub(super) struct Fault(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    instruction: Option<usize>,
    /// The constant whose value breaks the rule.
    constant: Option<Id>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Fault {
    #[cold]
    pub fn new(message: fmt::Arguments<'_>) -> Self {
        let (kind, message) = (ErrorKind::Invalid, message.to_string());
        Self(Box::new(Details {
            kind,
            message,
            instruction: None,
            constant: None,
            notes: Vec::new(),
            help: None,
        }))
    }

    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Blames an instruction, unless another is blamed already.
    pub fn at(mut self, instruction: Instruction<'_>) -> Self {
        self.0.instruction.get_or_insert(instruction.index());
        self
    }

    pub fn with_note(mut self, note: impl fmt::Display) -> Self {
        self.0.notes.push(note.to_string());
        self
    }

    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    pub fn caused_by(mut self, constant: Id) -> Self {
        self.0.constant = Some(constant);
        self
    }

    pub fn constant(&self) -> Option<Id> {
        self.0.constant
    }

    pub fn instruction(&self) -> Option<usize> {
        self.0.instruction
    }

    pub fn finding(self, module: &Module) -> Finding {
        let Details { kind, message, instruction, notes, help, .. } = *self.0;
        let instruction = instruction.map(|index| module.instruction(index));
        let text = instruction.map(|instruction| instruction.to_string());
        let mut place = instruction.map_or(Place::file(&module.source().name), Instruction::place);
        // A listing that lost its line breaks is one long line, which shows nothing.
        if place.excerpt.as_ref().is_some_and(|line| line.len() > LONGEST_EXCERPT) {
            place.excerpt = text.as_deref().map(shortened);
        }
        let is_assembly = module.source().kind == SourceKind::Assembly;
        let name = instruction.and_then(|instruction| instruction.opcode().name());
        let shows = |name| place.excerpt.as_ref().is_some_and(|line| line.contains(name));
        let hidden = text.as_deref().filter(|_| is_assembly && name.is_some_and(|it| !shows(it)));
        let mut error = Error::new(kind, message).at(place.clone());
        if let Some(text) = hidden {
            error = error.with_note(format!("the instruction is {}", shortened(text)));
        }
        let source = instruction.and_then(source_of);
        if let Some(source) = &source {
            let line = source.excerpt.as_ref().map(|line| format!(": {}", shortened(line.trim())));
            error = error.with_note(format!("it comes from {source}{}", line.unwrap_or_default()));
        }
        let error = notes.iter().fold(error, Error::with_note);
        Finding { error: help.iter().fold(error, Error::with_help), instruction: text, source }
    }
}

const LONGEST_EXCERPT: usize = 400;

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_EXCERPT) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// [`Fault::at`] for the outcome of a check.
pub(super) trait At {
    fn at(self, instruction: Instruction<'_>) -> Self;
}

impl<T> At for Check<T> {
    #[inline]
    fn at(self, instruction: Instruction<'_>) -> Self {
        self.map_err(|fault| fault.at(instruction))
    }
}
