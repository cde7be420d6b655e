//! Writes preprocessed tokens as text, a line for each line that has any.

use crate::token::{Kind, Mark, Token};
use crate::unit::Unit;

pub fn print(unit: &Unit) -> String {
    let mut text = String::new();
    let mut directives = unit.directives.iter().peekable();
    let mut last: Option<(Token, (usize, u32))> = None;
    for (index, &token) in (0..).zip(&unit.tokens) {
        while let Some((_, directive)) = directives.next_if(|&&(before, _)| before <= index) {
            text.extend(last.take().map(|_| '\n'));
            text.extend([directive, "\n"]);
        }
        let site = unit.sources.outermost(token.site);
        let (number, column) = unit.sources.file(site).position(site.start);
        let line = (unit.sources.file_index(site), number);
        match last {
            Some((before, on)) if on == line && token.kind != Kind::End => {
                text.extend(needs_space(before, token).then_some(' '));
            }
            _ => {
                text.extend(last.map(|_| '\n'));
                let indent = if token.kind == Kind::End { 0 } else { column.saturating_sub(1) };
                text.extend((0..indent.min(80)).map(|_| ' '));
            }
        }
        text += unit.symbols.spelling(token.kind);
        last = Some((token, line));
    }
    text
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
