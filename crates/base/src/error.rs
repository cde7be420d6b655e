//! The one error type: a cause, its place, and what to do about it.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{Group, Level, Renderer, Title};

use crate::Place;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The kernel breaks a rule of its language.
    Invalid,
    /// The kernel may be right, but needs a feature that is missing or passes a limit.
    Unsupported,
    /// The request is wrong: a flag, a job file, a missing file or binding.
    Usage,
    /// The run was stopped before it finished.
    Cancelled,
    /// The machine failed: a driver, a library, memory.
    System,
}

/// Why something could not be done. `Display` gives a short form, and [`Error::render`] a report.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Arc<Details>);

/// Clones share these, since a compiler keeps one error for each name that it spoils.
#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    notes: Vec<String>,
    help: Option<String>,
    related: Vec<(String, Place)>,
    further: Vec<Error>,
}

impl Error {
    /// An error with no place yet.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Arc::new(Details {
            kind,
            message: message.to_string(),
            place: None,
            notes: Vec::new(),
            help: None,
            related: Vec::new(),
            further: Vec::new(),
        }))
    }

    /// See [`ErrorKind::Invalid`].
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// See [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// See [`ErrorKind::Usage`].
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// See [`ErrorKind::System`].
    pub fn system(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::System, message)
    }

    fn details(&mut self) -> &mut Details {
        Arc::make_mut(&mut self.0)
    }

    /// Sets the place, unless the error already has one: the innermost is the most exact.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        if self.0.place.is_none() {
            self.details().place = place.into();
        }
        self
    }

    /// Adds a fact that explains the error.
    pub fn with_note(mut self, note: impl fmt::Display) -> Self {
        self.details().notes.push(note.to_string());
        self
    }

    /// Sets the remedy.
    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.details().help = Some(help.to_string());
        self
    }

    /// Adds another place that has a part in the error, and says what part.
    pub fn with_related(mut self, part: impl fmt::Display, place: Place) -> Self {
        self.details().related.push((part.to_string(), place));
        self
    }

    /// Adds the errors that were found after this one. Its report shows them all.
    pub fn followed_by(mut self, further: impl IntoIterator<Item = Self>) -> Self {
        self.details().further.extend(further);
        self
    }

    /// This error and those that follow it.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.0.further)
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the cause is, if that is known.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The full report, with the offending line underlined.
    pub fn render(&self, color: bool) -> String {
        let reports: Vec<_> =
            self.all().map(|each| each.report(Level::ERROR, None, color)).collect();
        reports.join("\n\n")
    }

    /// The report of something that did not stop the work.
    pub fn render_as_warning(&self, color: bool) -> String {
        self.report(Level::WARNING, None, color)
    }

    /// A report whose heading has a code, as `error[race]` does.
    pub fn render_with_code(&self, is_warning: bool, code: &str, color: bool) -> String {
        self.report(if is_warning { Level::WARNING } else { Level::ERROR }, Some(code), color)
    }

    fn report(&self, level: Level<'static>, code: Option<&str>, color: bool) -> String {
        let Details { message, place, notes, help, related, .. } = &*self.0;
        let title =
            Group::with_title(code.into_iter().fold(level.primary_title(message), Title::id));
        let main = (place.iter().fold(title, |group, place| place.show(group)))
            .elements(notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(help.iter().map(|help| Level::HELP.message(help)));
        let related = (related.iter())
            .map(|(part, place)| place.show(Group::with_title(Level::NOTE.secondary_title(part))));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[main].into_iter().chain(related).collect::<Vec<_>>())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.0.message)?;
        self.0.notes.iter().chain(&self.0.help).try_for_each(|more| write!(f, "; {more}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_underlines_the_word_at_the_offset() {
        let text = "a = 1\r\né = wrong value\r\n";
        let place = Place::in_text("job.toml", text, text.find("wrong").unwrap());
        let error = Error::usage("unknown word").at(place).with_help("remove it");
        assert_eq!(error.to_string(), "job.toml:2:5: unknown word; remove it");
        let report = error.render(false);
        assert!(report.contains("2 | é = wrong value\n  |     ^^^^^\n"), "{report}");
    }

    #[test]
    fn a_report_shows_related_places_and_further_errors() {
        let place = |line| Place::line("k.comp", line, 1).quoting("a+b c\nsecond");
        let error = Error::invalid("one").at(Place { width: Some(1), ..place(1) });
        let error = error.with_related("see", place(2)).followed_by([Error::invalid("two")]);
        let report = error.render(false);
        for part in ["1 | a+b c\n  | ^\n", "note: see", "2 | second", "\n\nerror: two"] {
            assert!(report.contains(part), "{report}");
        }
    }

    #[test]
    fn the_innermost_place_stands() {
        let error = Error::invalid("bad").at(Place::instruction("k.spv", 7)).at(Place::file("job"));
        assert_eq!(error.to_string(), "k.spv, instruction 7: bad");
    }
}
