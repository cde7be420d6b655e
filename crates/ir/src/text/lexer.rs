//! Cuts the text form into words, strings and punctuation. Line breaks only end comments.

use std::str::FromStr;

use spirula_base::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// Empty at the end of the file.
    pub text: &'a str,
    pub line: u32,
}

pub(super) struct Tokens<'a> {
    pub all: Vec<Token<'a>>,
    position: usize,
    /// The line of the token that was looked at last, which is the one to blame.
    pub line: u32,
}

const PUNCTUATION: &str = "(){}[]<>,:=";

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut all = Vec::new();
        for (line, mut rest) in (1..).zip(text.lines().map(str::trim_start)) {
            while !rest.is_empty() && !rest.starts_with(';') {
                let (text, after) = rest.split_at(token_length(rest));
                all.push(Token { text, line });
                rest = after.trim_start();
            }
        }
        all.push(Token { text: "", line: all.last().map_or(1, |last| last.line) });
        Self { all, position: 0, line: 1 }
    }

    pub fn peek(&self) -> Token<'a> {
        self.all[self.position]
    }

    pub fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.position = (self.position + 1).min(self.all.len() - 1);
        self.line = token.line;
        token.text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        if found {
            self.advance();
        }
        found
    }

    /// Takes a token, which `read` must make sense of as `what`.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let text = self.advance();
        read(text).ok_or_else(|| expected(what, text))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        self.take(&format!("`{text}`"), |found| (found == text).then_some(()))
    }

    pub fn integer<T: FromStr>(&mut self) -> Result<T> {
        self.take("an integer", |text| text.parse().ok())
    }

    /// The integer after `keyword`, if that comes next.
    pub fn labelled(&mut self, keyword: &str) -> Result<Option<u32>> {
        self.eat(keyword).then(|| self.integer()).transpose()
    }

    /// A name, with its sigil.
    pub fn identifier(&mut self, sigil: char) -> Result<&'a str> {
        self.take(&format!("a name that starts with `{sigil}`"), |it| {
            it.starts_with(sigil).then_some(it)
        })
    }

    pub fn string(&mut self) -> Result<String> {
        self.take("a string", |text| {
            let (mut characters, mut string) = (text.strip_prefix('"')?.chars(), String::new());
            loop {
                string.push(match characters.next()? {
                    '"' => return Some(string),
                    '\\' => characters.next().map(|it| if it == 'n' { '\n' } else { it })?,
                    character => character,
                });
            }
        })
    }
}

pub(super) fn expected(what: &str, found: &str) -> Error {
    match found {
        "" => Error::invalid(format!("expected {what}, but the file ends")),
        _ => Error::invalid(format!("expected {what}, not `{found}`")),
    }
}

fn token_length(text: &str) -> usize {
    if let Some(inside) = text.strip_prefix('"') {
        let mut escaped = false;
        let end = inside.find(|character| {
            let was_escaped = std::mem::take(&mut escaped);
            escaped = character == '\\' && !was_escaped;
            character == '"' && !was_escaped
        });
        return end.map_or(text.len(), |end| end + 2);
    }
    let ends_word = |it: char| it.is_whitespace() || it == ';' || PUNCTUATION.contains(it);
    text.find(ends_word).unwrap_or(text.len()).max(1)
}
