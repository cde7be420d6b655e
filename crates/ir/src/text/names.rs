//! Turns the author's names into distinct identifiers, and back.
//!
//! A thing without a name gets a number, and a name that is taken gets a dot and a number.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Namer(FxHashMap<String, usize>);

impl Namer {
    pub fn identifier(&mut self, name: Option<&String>) -> String {
        let name = name.map_or("", |name| name.trim_start_matches(|it: char| it.is_ascii_digit()));
        let name =
            name.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().unwrap_or("");
        let taken = self.0.entry(name.to_owned()).or_default();
        *taken += 1;
        match (name, *taken - 1) {
            ("", number) => number.to_string(),
            (_, 0) => name.to_owned(),
            (_, number) => format!("{name}.{number}"),
        }
    }
}

/// The name behind an identifier that still has its sigil.
pub(super) fn name_of(identifier: &str) -> Option<String> {
    let name = identifier[1..].split('.').next()?;
    name.starts_with(|it: char| !it.is_ascii_digit()).then(|| name.to_owned())
}
