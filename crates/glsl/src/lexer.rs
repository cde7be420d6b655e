//! Cuts one file into tokens. A backslash at the end of a line joins it to the next, anywhere.

use std::borrow::Cow;
use std::sync::Arc;

use spirula_base::Error;

use crate::limits;
use crate::source::Site;
use crate::token::{Kind, Mark, Symbols, Token};

pub struct Lexer {
    text: Arc<str>,
    /// The offset of the text among all the files.
    start: u32,
    at: usize,
    /// Whether the current line has had no token yet.
    pub at_line_start: bool,
    /// A mistake that the lexer went past.
    pub mistake: Option<(Error, Site)>,
}

impl Lexer {
    pub fn new(text: Arc<str>, start: u32) -> Self {
        Self { text, start, at: 0, at_line_start: true, mistake: None }
    }

    /// The position of the next byte that counts, from `at` on.
    #[inline]
    fn joined(&self, mut at: usize) -> usize {
        while self.text.as_bytes().get(at..at + 2) == Some(b"\\\n") {
            at += 2;
        }
        at
    }

    /// The next byte and the position after it.
    #[inline]
    fn look(&self, at: usize) -> Option<(u8, usize)> {
        let at = self.joined(at);
        Some((*self.text.as_bytes().get(at)?, at + 1))
    }

    #[inline]
    fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let (byte, next) = self.look(self.at).filter(|&(byte, _)| wanted(byte))?;
        self.at = next;
        Some(byte)
    }

    fn site(&self, from: usize) -> Site {
        Site { start: self.start + from as u32, end: self.start + self.at as u32, expansion: None }
    }

    /// Goes past spaces and comments, but not past the end of the line.
    fn skip_blanks(&mut self) {
        while let Some((byte, next)) = self.look(self.at) {
            match byte {
                b' ' | b'\t' | 0x0B | 0x0C => self.at = next,
                b'/' => match self.look(next) {
                    Some((b'/', _)) => while self.take_if(|byte| byte != b'\n').is_some() {},
                    Some((b'*', inside)) => self.skip_block_comment(next - 1, inside),
                    _ => return,
                },
                _ => return,
            }
        }
    }

    fn skip_block_comment(&mut self, start: usize, inside: usize) {
        self.at = inside;
        let opening = self.site(start);
        while let Some(star) = self.text[self.at..].find('*') {
            self.at += star + 1;
            if self.take_if(|byte| byte == b'/').is_some() {
                return;
            }
        }
        self.at = self.text.len();
        self.mistake = Some((Error::invalid("this comment never ends"), opening));
    }

    /// Moves to the start of the next line, if there is one.
    pub fn next_line(&mut self) -> bool {
        self.at_line_start = true;
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            let special = rest.iter().position(|byte| matches!(byte, b'\n' | b'/' | b'\\'));
            self.at += special.unwrap_or(rest.len());
            let before = self.at;
            self.skip_blanks();
            if self.at == before {
                match self.take_if(|_| true) {
                    Some(b'\n') => return true,
                    Some(_) => {}
                    None => return false,
                }
            }
        }
    }

    /// Takes the `#` that starts a directive, if that is next.
    pub fn take_hash(&mut self) -> Option<Site> {
        self.skip_blanks();
        self.take_if(|byte| byte == b'#').map(|_| self.site(self.at - 1))
    }

    /// Takes `"name"` or `<name>`, in which nothing is special, and says if it has quotes.
    pub fn take_file_name(&mut self) -> Option<(String, bool, Site)> {
        self.skip_blanks();
        let (from, rest) = (self.at, self.text[self.at..].lines().next()?);
        let quoted = rest.starts_with('"');
        let (name, _) =
            rest.strip_prefix(['"', '<'])?.split_once(if quoted { '"' } else { '>' })?;
        self.at += name.len() + 2;
        Some((name.to_owned(), quoted, self.site(from)))
    }

    /// The next token of the line, or else [`Kind::End`].
    pub fn token(&mut self, symbols: &mut Symbols) -> Token {
        let before = self.joined(self.at);
        self.skip_blanks();
        self.at = self.joined(self.at);
        let (from, follows_space) = (self.at, self.at != before || self.at_line_start);
        let is_digit = |next| self.look(next).is_some_and(|(byte, _)| byte.is_ascii_digit());
        let kind = match self.look(from) {
            None | Some((b'\n', _)) => Kind::End,
            Some((b'a'..=b'z' | b'A'..=b'Z' | b'_', _)) => {
                while self.take_if(is_name_byte).is_some() {}
                Kind::Name(symbols.intern(&self.word(from)))
            }
            Some((first @ (b'0'..=b'9' | b'.'), next)) if first != b'.' || is_digit(next) => {
                self.skip_number();
                Kind::Number(symbols.intern(&self.word(from)))
            }
            Some((b'"', _)) => match self.skip_string() {
                true => Kind::String(symbols.intern(&self.since(from))),
                false => Kind::Stray(symbols.intern("\"")),
            },
            Some((first, next)) => self.mark(first, next).map(Kind::Mark).unwrap_or_else(|| {
                self.at += self.text[from..].chars().next().map_or(0, char::len_utf8);
                Kind::Stray(symbols.intern(&self.text[from..self.at]))
            }),
        };
        self.at_line_start &= kind == Kind::End;
        Token { kind, site: self.site(from), follows_space, spent: false }
    }

    fn since(&self, from: usize) -> Cow<'_, str> {
        let text = &self.text[from..self.at];
        if text.bytes().any(|byte| byte == b'\n') {
            text.replace("\\\n", "").into()
        } else {
            text.into()
        }
    }

    fn word(&mut self, from: usize) -> Cow<'_, str> {
        if let Err(error) = limits::TOKEN_BYTES.check((self.at - from) as u64) {
            self.mistake = Some((error, self.site(from)));
        }
        self.since(from)
    }

    /// Takes any letters too, so that a bad suffix is reported as such.
    fn skip_number(&mut self) {
        let is_hex = matches!(self.text.as_bytes()[self.at..], [b'0', b'x' | b'X', ..]);
        let mut takes_point = !is_hex;
        while let Some(byte) =
            self.take_if(|byte| is_name_byte(byte) || byte == b'.' && takes_point)
        {
            takes_point &= byte.is_ascii_digit();
            if matches!(byte, b'e' | b'E') && !is_hex {
                self.take_if(|byte| matches!(byte, b'+' | b'-'));
            }
        }
    }

    /// Says whether the string ends on this line.
    fn skip_string(&mut self) -> bool {
        self.at += 1;
        while let Some(byte) = self.take_if(|byte| byte != b'\n') {
            match byte {
                b'"' => return true,
                b'\\' => _ = self.take_if(|byte| byte != b'\n'),
                _ => {}
            }
        }
        false
    }

    /// Takes the longest mark. Every mark is a shorter one and one more byte.
    fn mark(&mut self, first: u8, next: usize) -> Option<Mark> {
        let (mut mark, mut text) = (Mark::spelt(&[first])?, [first, 0, 0]);
        self.at = next;
        for length in 2..=3 {
            let Some((byte, next)) = self.look(self.at) else { break };
            text[length - 1] = byte;
            let can_go_on = byte == b'=' || byte == first;
            let Some(longer) = can_go_on.then(|| Mark::spelt(&text[..length])).flatten() else {
                break;
            };
            (mark, self.at) = (longer, next);
        }
        Some(mark)
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
