//! Cuts a script into words. A command ends with its line, unless that ends in a backslash.

use std::ops::Range;

use spirula_base::{Error, Place, Result, unknown};

use crate::data::Number;
use crate::script::At;

pub(crate) struct Words<'a> {
    name: &'a str,
    text: &'a str,
    /// Never on a blank or in a comment.
    position: usize,
    /// The word that was taken last, which is the one to blame.
    pub last: At,
}

impl<'a> Words<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        let mut words = Self { name, text, position: 0, last: At(0) };
        words.skip_blanks();
        words
    }

    pub fn place(&self) -> Place {
        Place::in_text(self.name, self.text, self.last.0)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn skip_blanks(&mut self) {
        let is_blank = |it: char| it.is_whitespace() && it != '\n';
        let mut rest = self.rest().trim_start_matches(is_blank);
        while let Some(after) = rest.strip_prefix('\\')
            && let Some(next_line) = after.trim_start_matches(is_blank).strip_prefix('\n')
        {
            rest = next_line.trim_start_matches(is_blank);
        }
        let comment = if rest.starts_with('#') { rest.find('\n').unwrap_or(rest.len()) } else { 0 };
        self.position = self.text.len() - rest.len() + comment;
    }

    /// The next word of this command, or nothing at its end. One in quotes may have blanks.
    pub fn peek(&self) -> &'a str {
        let rest = self.rest();
        if let Some(inside) = rest.strip_prefix('"')
            && let Some(length) = inside.find(['"', '\n'])
            && inside[length..].starts_with('"')
        {
            return &rest[..length + 2];
        }
        &rest[..rest.find(|it: char| it.is_whitespace() || it == '#').unwrap_or(rest.len())]
    }

    pub fn has_more(&self) -> bool {
        !self.peek().is_empty()
    }

    /// Takes the next word, which `read` must make sense of as `what`.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let word = self.peek();
        if word.is_empty() {
            return Err(Error::usage(format!("expected {what} after this")));
        }
        self.last = At(self.position);
        self.position += word.len();
        self.skip_blanks();
        read(word).ok_or_else(|| Error::usage(format!("expected {what}, not `{word:.80}`")))
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.take(what, Some)
    }

    pub fn eat(&mut self, keyword: &str) -> bool {
        self.peek() == keyword && self.word(keyword).is_ok()
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        self.take(keyword, |word| (word == keyword).then_some(()))
    }

    /// Takes one of the `known` words of this `kind`. The `refused` ones are AmberScript too, but
    /// outside the subset.
    pub fn choice(&mut self, kind: &str, known: &[&str], refused: &str) -> Result<&'a str> {
        match self.word(&format!("the {kind}"))? {
            word if known.contains(&word) => Ok(word),
            word if refused.split(' ').any(|it| it == word) => Err(not_supported(word)),
            word => Err(unknown(kind, word, known)),
        }
    }

    pub fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Result<T> {
        self.take(what, |word| match Number::parse(word)? {
            Number::Int(value) => value.try_into().ok(),
            Number::Float(_) => None,
        })
    }

    pub fn end_command(&mut self) -> Result<()> {
        if self.has_more() { self.take("the end of the line", |_| None) } else { Ok(()) }
    }

    /// Moves on to the next word, on whichever line, and says whether there is one.
    pub fn skip_lines(&mut self) -> bool {
        while self.rest().starts_with('\n') {
            self.position += 1;
            self.skip_blanks();
        }
        self.has_more()
    }

    /// Whether there is more before the `END` of the block that starts at `start`.
    pub fn is_in_block(&mut self, start: At) -> Result<bool> {
        if self.skip_lines() { Ok(!self.eat("END")) } else { Err(self.unended(start)) }
    }

    /// The lines after this one as they stand, up to one that is only `END`.
    pub fn verbatim(&mut self, start: At) -> Result<Range<usize>> {
        self.end_command()?;
        let first = (self.position + 1).min(self.text.len());
        let mut end = first;
        for line in self.text[first..].split_inclusive('\n') {
            if line.split('#').next().is_some_and(|code| code.trim() == "END") {
                self.position = end;
                self.skip_blanks();
                return self.expect("END").map(|()| first..end);
            }
            end += line.len();
        }
        Err(self.unended(start))
    }

    fn unended(&mut self, start: At) -> Error {
        self.last = start;
        Error::usage("this has no END")
    }
}

/// [`Words`] ends a command or a comment only at a line feed.
pub(crate) fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub(crate) fn not_supported(word: &str) -> Error {
    Error::unsupported(format!("`{word}` is not supported"))
        .with_note("spirula runs compute pipelines on buffers")
}
