//! The library's error, which shows only what can be kept stable.

use std::fmt;

use crate::ErrorKind;

/// A result whose error is spirula's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done.
///
/// `Display` gives one line. `Debug` gives a report with the offending line underlined, so that is
/// what `unwrap` and a failing `main` show.
#[derive(Clone)]
pub struct Error(pub(crate) spirula_base::Error);

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    /// The cause, without its place or its remedy. The wording may change.
    pub fn message(&self) -> &str {
        self.0.message()
    }

    /// The file in which the cause lies, if that is known.
    pub fn file(&self) -> Option<&str> {
        Some(&self.0.place()?.file)
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.place()?.line
    }

    /// The column in that line, in characters counted from 1.
    pub fn column(&self) -> Option<u32> {
        self.0.place()?.column
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Error> for spirula_base::Error {
    fn from(error: Error) -> Self {
        error.0
    }
}
