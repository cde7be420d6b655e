//! Cuts assembly into tokens. Line breaks mean nothing, except that they end a comment.

use crate::Opcode;

/// A run of bytes up to white space or a comment. Quotes and backslashes protect both.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a [u8],
    pub offset: usize,
    pub line: u32,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    offset: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    #[inline]
    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        let rest = &self.text[self.offset..];
        self.offset += rest.iter().position(|&byte| !is_skipped(byte)).unwrap_or(rest.len());
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            self.skip_while(|byte| byte == b' ');
            match self.text.get(self.offset) {
                Some(b'\t' | b'\r') => self.offset += 1,
                Some(b'\n') => (self.offset, self.line) = (self.offset + 1, self.line + 1),
                Some(b';') => self.skip_while(|byte| byte != b'\n'),
                _ => return,
            }
        }
    }

    /// Steps over the rest of a token, from a byte that may be a quote or a backslash.
    #[cold]
    fn skip_protected(&mut self) {
        let (mut quoted, mut escaped) = (false, false);
        while let Some(&byte) = self.text.get(self.offset) {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => quoted = !quoted,
                _ if !quoted && ends_token(byte) => break,
                _ => {}
            }
            self.line += u32::from(byte == b'\n');
            self.offset += 1;
        }
    }
}

#[inline]
fn ends_token(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';')
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let (offset, line) = (self.offset, self.line);
        self.skip_while(|byte| (byte > b'"') & (byte != b';') & (byte != b'\\'));
        if self.text.get(self.offset).is_some_and(|&byte| !ends_token(byte)) {
            self.skip_protected();
        }
        let text = &self.text[offset..self.offset];
        (!text.is_empty()).then_some(Token { text, offset, line })
    }
}

impl Token<'_> {
    /// Whether this looks like an opcode, which `OpenCL` and `Opaque` do not.
    pub fn is_opcode(&self) -> bool {
        matches!(self.text, [b'O', b'p', b'A'..=b'Z', ..])
    }

    /// Whether this is `!word`, which stands for that word whatever the grammar expects.
    pub fn is_immediate(&self) -> bool {
        self.text.starts_with(b"!")
    }
}

/// Whether `text` starts as only assembly does.
pub(crate) fn is_assembly(text: &[u8]) -> bool {
    let starts_instruction = |token: Token<'_>| {
        token.text.starts_with(b"%") || Opcode::table().named(token.text).is_some()
    };
    Lexer::new(text).next().is_some_and(starts_instruction)
}
