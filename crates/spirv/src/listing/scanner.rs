//! The tokens of a listing. Any run of white space is as good as any other.

use spirula_base::{Error, Result};

use super::descriptions::Descriptions;
use super::names;
use crate::Opcode;
use crate::grammar::Table;
use crate::text::quoted;

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    /// The unread text, which never starts with white space.
    rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text.trim_ascii_start() }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    fn skip(&mut self, bytes: usize) {
        *self = Self::new(&self.rest[bytes..]);
    }

    /// The next bytes up to white space.
    pub fn peek_word(&self) -> &'a [u8] {
        self.rest.split(u8::is_ascii_whitespace).next().unwrap_or_default()
    }

    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.skip(word.len());
        word
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = if self.rest.is_empty() {
            "the end of the file".into()
        } else {
            quoted(self.peek_word())
        };
        Error::invalid(format!("expected {what}, found {found}"))
    }

    /// Runs `read`, and goes back if it finds nothing.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    /// Steps over `text` if it comes next, even as the start of a word.
    pub fn prefix(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| *self = Self::new(rest)).is_some()
    }

    /// Steps over the words of `phrase` if they come next.
    pub fn phrase(&mut self, phrase: &str) -> bool {
        let read = |ahead: &mut Self| {
            phrase.split(' ').all(|word| ahead.word() == word.as_bytes()).then_some(())
        };
        self.attempt(read).is_some()
    }

    /// An opcode, an enumerant or one bit of a mask.
    pub fn name(&mut self, table: &Table) -> Option<u32> {
        let usual = |ahead: &mut Self| {
            let word = ahead.word();
            let mut name =
                smallvec::SmallVec::<[u8; 64]>::from_slice(names::omitted_prefix(table).as_bytes());
            name.extend_from_slice(word);
            let unknown = || {
                str::from_utf8(word.strip_prefix(b"Unknown(")?.strip_suffix(b")")?)
                    .ok()?
                    .parse()
                    .ok()
            };
            table.named(&name).map(|row| row.value).or_else(unknown)
        };
        self.attempt(usual)
            .or_else(|| Some(names::own_names(table).find(|(_, name)| self.phrase(name))?.0))
    }

    /// A number, and the description that may follow it.
    pub fn number(&mut self, descriptions: &Descriptions) -> Option<u32> {
        let digits = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = str::from_utf8(&self.rest[..digits]).ok()?.parse().ok()?;
        let mut rest = &self.rest[digits..];
        if let Some(inside) = rest.strip_prefix(b"(") {
            rest = after_description(inside, descriptions.get(number))
                .or_else(|| after_brackets(inside))?;
        }
        ends_token(rest).then(|| *self = Self::new(rest))?;
        Some(number)
    }

    /// The `7(name):` that starts an instruction with a result.
    pub fn result(&mut self, descriptions: &Descriptions) -> Option<u32> {
        self.attempt(|ahead| ahead.number(descriptions).filter(|_| ahead.prefix(":")))
    }

    /// A string, if one comes next.
    ///
    /// Quotes are not escaped, so those inside a string are taken to come in pairs: it ends at the
    /// first unpaired quote before white space. If a paired one could end it too, it is refused.
    pub fn string(&mut self, descriptions: &Descriptions) -> Result<Option<&'a [u8]>> {
        let Some(text) = self.rest.strip_prefix(b"\"") else { return Ok(None) };
        let quotes = text.iter().enumerate().filter(|&(_, &byte)| byte == b'"');
        for (inner, (at, _)) in quotes.enumerate() {
            let after = &text[at + 1..];
            if after.first().is_some_and(|byte| !byte.is_ascii_whitespace()) {
                continue;
            }
            if inner % 2 == 0 {
                *self = Self::new(after);
                return Ok(Some(&text[..at]));
            }
            if Self::new(after).at_instruction(descriptions) {
                break;
            }
        }
        Err(ambiguous_string())
    }

    /// Whether the text ends here or an instruction may start.
    pub fn at_instruction(mut self, descriptions: &Descriptions) -> bool {
        let has_no_result =
            |opcode| Opcode::table().row(opcode).is_none_or(|row| row.result_count() == 0);
        self.rest.is_empty()
            || self.result(descriptions).is_some()
            || self.name(Opcode::table()).is_some_and(has_no_result)
    }
}

pub(super) fn ambiguous_string() -> Error {
    Error::invalid("cannot tell where this string ends")
        .with_note("a listing does not escape the quotes in a string")
        .with_help("use the module's binary or its assembly")
}

fn ends_token(rest: &[u8]) -> bool {
    rest.first().is_none_or(|&byte| byte.is_ascii_whitespace() || byte == b':' || byte == b',')
}

/// What follows `description` and its closing bracket, however `text` spaces it.
fn after_description<'a>(text: &'a [u8], description: &[u8]) -> Option<&'a [u8]> {
    let mut expected = description.iter().filter(|byte| !byte.is_ascii_whitespace()).chain(b")");
    let rest =
        expected.try_fold(text, |text, &byte| text.trim_ascii_start().strip_prefix(&[byte]))?;
    ends_token(rest).then_some(rest)
}

/// What follows a description that was not foreseen, such as the name of an extended instruction.
fn after_brackets(text: &[u8]) -> Option<&[u8]> {
    let mut word = text.iter().take_while(|byte| !byte.is_ascii_whitespace()).enumerate();
    let (at, _) = word.find(|&(at, &byte)| byte == b')' && ends_token(&text[at + 1..]))?;
    Some(&text[at + 1..])
}
