//! Gives each `%name` of an assembly its number.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::Lexer;
use super::literal::parse_word;
use crate::{Id, IdMap, Module};

#[derive(Default)]
pub(super) struct Ids<'a> {
    named: FxHashMap<&'a [u8], Id>,
    /// Most names are plain numbers, and a vector finds those faster.
    numbered: IdMap<Id>,
    /// The numbers that the text uses as ids, if they are to be kept.
    preserved: Option<FxHashSet<Id>>,
    last: Id,
}

impl<'a> Ids<'a> {
    /// Keeps the number of each `%7` among `tokens`. Other names fill the gaps.
    pub fn preserving(tokens: Lexer<'_>) -> Self {
        let numbers = tokens.filter_map(|token| parse_word(token.text.strip_prefix(b"%")?));
        Self { preserved: Some(numbers.collect()), ..Self::default() }
    }

    /// The id that `token` names, or `None` if it is no id. `module` learns how to spell a new one.
    #[inline]
    pub fn get(&mut self, token: &'a [u8], module: &mut Module) -> Option<Id> {
        let name = token.strip_prefix(b"%")?;
        let mut assign = || {
            let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
            if name.is_empty() || !name.iter().all(is_name) {
                return None;
            }
            let id = choose(name, self.preserved.as_ref(), &mut self.last);
            module.set_spelling(id, str::from_utf8(name).ok()?);
            Some(id)
        };
        match plain_number(name) {
            Some(number) => self
                .numbered
                .get(number)
                .copied()
                .or_else(|| assign().inspect(|&id| _ = self.numbered.insert(number, id))),
            None => match self.named.entry(name) {
                Entry::Occupied(entry) => Some(*entry.get()),
                Entry::Vacant(entry) => Some(*entry.insert(assign()?)),
            },
        }
    }
}

fn choose(name: &[u8], preserved: Option<&FxHashSet<Id>>, last: &mut Id) -> Id {
    preserved.and_then(|_| parse_word(name)).unwrap_or_else(|| {
        *last += 1;
        while preserved.is_some_and(|taken| taken.contains(last)) {
            *last += 1;
        }
        *last
    })
}

/// The number that `name` spells, if it is spelled as an id's number is printed.
#[inline]
pub(super) fn plain_number(name: &[u8]) -> Option<Id> {
    let append = |number: Id, &byte: &u8| {
        number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?)
    };
    matches!(name, [b'1'..=b'9', ..]).then(|| name.iter().try_fold(0, append))?
}
