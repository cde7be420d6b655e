//! Where in a file something is, and how a report shows that.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};

/// More than a report has room for. The renderer takes time and memory for all that it is given.
const SHOWN_CHARACTERS: usize = 4096;

/// Where in a file something is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's name, as the user gave it.
    pub file: String,
    /// The line, counted from 1.
    pub line: Option<u32>,
    /// The column in characters, counted from 1.
    pub column: Option<u32>,
    /// How many characters are meant, from the column on.
    pub width: Option<u32>,
    /// In a binary module, the instruction, counted from 1.
    pub instruction: Option<u32>,
    /// The text of that line or instruction.
    pub excerpt: Option<String>,
}

impl Place {
    /// A whole file.
    pub fn file(file: impl fmt::Display) -> Self {
        Self { file: file.to_string(), ..Self::default() }
    }

    /// A line and column, either of which may be 0 for unknown.
    pub fn line(file: impl fmt::Display, line: u32, column: u32) -> Self {
        let known = |number: u32| (number > 0).then_some(number);
        Self { line: known(line), column: known(column), ..Self::file(file) }
    }

    /// An instruction of a binary module.
    pub fn instruction(file: impl fmt::Display, instruction: u32) -> Self {
        Self { instruction: Some(instruction), ..Self::file(file) }
    }

    /// The position of byte `offset` in `text`.
    pub fn in_text(file: impl fmt::Display, text: &str, offset: usize) -> Self {
        let (mut line, mut column) = (1, 1);
        for (_, character) in text.char_indices().take_while(|&(at, _)| at < offset) {
            (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        Self::line(file, line, column).quoting(text)
    }

    /// Takes the excerpt from the file's `text`.
    pub fn quoting(mut self, text: &str) -> Self {
        let line = self.line.and_then(|line| text.lines().nth(line.checked_sub(1)? as usize));
        self.excerpt = line.map(str::to_owned);
        self
    }

    /// The bytes of `excerpt` to underline: the width or the word at the column, or else all.
    fn underlined(&self, excerpt: &str) -> Range<usize> {
        let Some(column) = self.column else {
            return excerpt.len() - excerpt.trim_start().len()..excerpt.len();
        };
        let mut starts = excerpt.char_indices().map(|(at, _)| at);
        let start = starts.nth((column as usize).saturating_sub(1)).unwrap_or(excerpt.len());
        let word = &excerpt[start..];
        let end = match self.width {
            Some(width) => word.char_indices().nth(width as usize).map(|(at, _)| at),
            None => end_of_word(word),
        };
        start..start + end.unwrap_or(word.len())
    }

    /// Adds this place to a part of a report.
    pub(crate) fn show<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        match self {
            Self { file, line: Some(line), excerpt: Some(excerpt), .. } => {
                let end = self.column.unwrap_or(0) as usize + SHOWN_CHARACTERS;
                let excerpt =
                    excerpt.char_indices().nth(end).map_or(&**excerpt, |it| &excerpt[..it.0]);
                let underline = AnnotationKind::Primary.span(self.underlined(excerpt));
                let snippet = Snippet::source(excerpt).path(file).line_start(*line as usize);
                group.element(snippet.annotation(underline))
            }
            _ => group
                .element(Origin::path(self.to_string()))
                .elements(self.excerpt.iter().map(|text| Level::NOTE.message(text))),
        }
    }
}

/// A word takes in its brackets, as `tile[31 - i]` does.
fn end_of_word(text: &str) -> Option<usize> {
    let (mut depth, mut is_first) = (0, true);
    text.find(|character: char| {
        let ends = depth <= 0 && (character.is_whitespace() || ",;)]".contains(character));
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        !std::mem::take(&mut is_first) && ends
    })
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        match (self.line, self.column, self.instruction) {
            (Some(line), Some(column), _) => write!(f, ":{line}:{column}"),
            (Some(line), None, _) => write!(f, ":{line}"),
            (None, _, Some(instruction)) => write!(f, ", instruction {instruction}"),
            (None, _, None) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_its_own_brackets_and_no_others() {
        let line = "f(a[n - 1].x, g(b));";
        let word = |column| &line[Place::line("k.comp", 1, column).underlined(line)];
        assert_eq!([3, 15, 17, 20].map(word), ["a[n - 1].x", "g(b)", "b", ";"]);
    }
}
