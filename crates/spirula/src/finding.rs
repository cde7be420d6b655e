//! One fault that a check found.

use std::fmt;

use spirula_runtime::{FindingKind, Severity};

/// One fault at one place. `Display` gives its whole report.
#[derive(Clone, Debug)]
pub struct Finding(pub(crate) spirula_runtime::Finding);

impl Finding {
    /// What is wrong.
    pub fn kind(&self) -> FindingKind {
        self.0.kind
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// What happened the first time, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file that it is in, if that is known.
    pub fn file(&self) -> Option<&str> {
        self.0.place.as_ref().map(|place| place.file.as_str())
    }

    /// Its line, counted from 1, if that is known.
    pub fn line(&self) -> Option<u32> {
        self.0.place.as_ref()?.line
    }

    /// How often it occurred.
    pub fn count(&self) -> u64 {
        self.0.count
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.render(false))
    }
}
