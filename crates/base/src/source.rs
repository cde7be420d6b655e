//! The files that a kernel came from, and compact positions in them.

use std::sync::Arc;

use crate::{IndexVec, Place, index_type};

index_type! {
    /// One of a module's [`Sources`].
    pub struct SourceId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// What the author wrote, such as a file that `OpLine` names.
    Program,
    /// SPIR-V as text.
    Assembly,
    /// SPIR-V as words. A location's `line` counts instructions, and any text has a line for each.
    Binary,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub kind: SourceKind,
    pub text: Option<Arc<str>>,
}

/// A position in a [`Source`]. Lines and columns count from 1, and 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub source: Option<SourceId>,
    pub line: u32,
    pub column: u32,
}

pub type Sources = IndexVec<SourceId, Source>;

impl Source {
    pub fn place(&self, line: u32, column: u32) -> Place {
        match (self.kind, &self.text) {
            (SourceKind::Binary, text) => Place {
                excerpt: text
                    .as_ref()
                    .and_then(|text| Place::line("", line, 0).quoting(text).excerpt),
                ..Place::instruction(&self.name, line)
            },
            (_, Some(text)) => Place::line(&self.name, line, column).quoting(text),
            (_, None) => Place::line(&self.name, line, column),
        }
    }
}

impl Location {
    /// This position in a form that outlives the module.
    pub fn place(self, sources: &Sources) -> Option<Place> {
        Some(sources.get(self.source?)?.place(self.line, self.column))
    }
}
