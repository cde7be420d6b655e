//! Where each fact of a job was given, so that an error can point there.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use spirula_base::{Error, Place};

/// A position in a job file, or a flag. Its line is found only when an error needs it.
#[derive(Clone, Debug)]
pub struct Origin {
    name: Arc<str>,
    position: Option<(Arc<str>, usize)>,
}

/// A fact and its origin.
#[derive(Clone, Debug)]
pub struct Given<T> {
    pub value: T,
    pub origin: Origin,
}

impl Origin {
    /// A flag as it was typed, or a whole file.
    pub fn named(name: impl Display) -> Self {
        Self { name: name.to_string().into(), position: None }
    }

    pub(crate) fn in_text(&self, text: &Arc<str>, offset: usize) -> Self {
        Self { name: self.name.clone(), position: Some((text.clone(), offset)) }
    }

    pub fn place(&self) -> Place {
        match &self.position {
            Some((text, offset)) => Place::in_text(&self.name, text, *offset),
            None => Place::file(&self.name),
        }
    }

    pub fn give<T>(&self, value: T) -> Given<T> {
        Given { value, origin: self.clone() }
    }

    /// A mistake that was made here.
    pub fn error(&self, message: impl Display) -> Error {
        self.locate(Error::usage(message))
    }

    pub fn locate(&self, error: Error) -> Error {
        error.at(self.place())
    }

    pub(crate) fn warning(&self, message: impl Display) -> String {
        format!("{}: {message}", self.place())
    }
}

/// Says that a file could not be read or written, as `action` has it.
pub fn file_error(action: &str, path: &Path, cause: impl Display) -> Error {
    Error::usage(format!("cannot {action} {}: {cause}", path.display()))
}
