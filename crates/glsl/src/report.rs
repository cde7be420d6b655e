//! Collects errors and warnings, so that a run can find several.

use spirula_base::{Error, Result};

use crate::limits;

#[derive(Default)]
pub struct Report {
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

impl Report {
    pub fn error(&mut self, error: Error) {
        if !self.is_full() && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    /// Takes a closure, since a warning that is dropped should cost nothing.
    pub fn warn(&mut self, warning: impl FnOnce() -> Error) {
        if self.warnings.len() < limits::ERRORS {
            self.warnings.push(warning());
        }
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= limits::ERRORS
    }

    /// Ends a stage: the next would only find the echoes of this one's errors.
    pub fn stop_at_errors(&mut self) -> Result<()> {
        let mut errors = self.errors.drain(..);
        errors.next().map_or(Ok(()), |first| Err(first.followed_by(errors)))
    }
}
