//! Writes preprocessed tokens as text. Blank lines and `#line` keep each on its line of the source,
//! so that a compiler of the text reports the same places.

use crate::token::{Kind, Mark, Token};
use crate::unit::Unit;

/// Up to this many lines are skipped with blank ones.
const LONGEST_GAP: u32 = 8;
/// glslang needs this for a `#line` with a name.
const NAMED_LINES: &str = "#extension GL_GOOGLE_cpp_style_line_directive : enable";

struct Printer<'a> {
    text: String,
    /// Where a reader of the text believes its last line to be.
    file: &'a str,
    line: u32,
    has_named_a_file: bool,
}

pub fn print(unit: &Unit) -> String {
    let file = &unit.sources.files[0].name;
    let mut out = Printer { text: String::new(), file, line: 1, has_named_a_file: false };
    let mut directives = unit.directives.iter().peekable();
    let mut last = None;
    for (index, &token) in (0..).zip(&unit.tokens) {
        while let Some((_, directive)) = directives.next_if(|&&(before, _)| before <= index) {
            out.directive(directive);
        }
        if token.kind == Kind::End {
            break;
        }
        let site = unit.sources.outermost(token.site);
        let (line, column) = unit.sources.file(site).position(site.start);
        let (file, line) = unit.sources.file(site).presumed(line);
        // After an argument on a later line, a macro's body goes on there.
        let is_resumed = token.site.expansion.is_some() && file == out.file && line < out.line;
        if !is_resumed || out.is_at_line_start() {
            out.move_to(file, line);
        }
        let spaces = match last.replace(token) {
            Some(before) if !out.is_at_line_start() => needs_space(before, token).into(),
            _ => column.saturating_sub(1).min(80),
        };
        out.text.extend((0..spaces).map(|_| ' '));
        out.text += unit.symbols.spelling(token.kind);
    }
    out.end_line();
    out.text
}

impl<'a> Printer<'a> {
    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    fn skip_lines(&mut self, count: u32) {
        self.text.extend((0..count).map(|_| '\n'));
        self.line = self.line.saturating_add(count);
    }

    fn end_line(&mut self) {
        self.skip_lines((!self.is_at_line_start()).into());
    }

    fn directive(&mut self, directive: &str) {
        self.end_line();
        self.text += directive;
        self.end_line();
    }

    fn move_to(&mut self, file: &'a str, line: u32) {
        if file != self.file {
            if !std::mem::replace(&mut self.has_named_a_file, true) {
                self.directive(NAMED_LINES);
            }
            let name = file.replace(|it: char| it == '"' || it.is_control(), "?");
            self.directive(&format!("#line {line} \"{}\"", name.replace('\\', "/")));
        } else if let Some(gap @ ..=LONGEST_GAP) = line.checked_sub(self.line) {
            self.skip_lines(gap);
        } else {
            self.directive(&format!("#line {line}"));
        }
        (self.file, self.line) = (file, line);
    }
}

/// Tokens that macros have brought together must not run into one.
fn needs_space(before: Token, token: Token) -> bool {
    use Mark::{CloseBracket, CloseParen, Comma, OpenBracket, OpenParen, Semicolon};
    let stands_alone = |token: Token| {
        matches!(
            token.kind,
            Kind::Mark(OpenParen | CloseParen | OpenBracket | CloseBracket | Comma | Semicolon)
        )
    };
    let were_neighbours =
        before.site.end == token.site.start && before.site.expansion == token.site.expansion;
    token.follows_space || !(were_neighbours || stands_alone(before) || stands_alone(token))
}
