//! TOML values that know their position, read as the types that a job needs.
//!
//! Serde would lose the position of some values, and cannot suggest a key.

use std::sync::Arc;

use spirula_base::{Error, Result};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Given, Number, Origin, unknown};

pub struct Document {
    pub file: Origin,
    pub text: Arc<str>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    /// The key that leads here, for messages.
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

/// A table whose keys are all known.
pub struct Table<'a> {
    pub origin: Origin,
    entries: Vec<(Given<&'a str>, Node<'a>)>,
}

impl Document {
    pub fn parse(&self) -> Result<Spanned<DeValue<'_>>> {
        match DeTable::parse(&self.text) {
            Ok(table) => Ok(Spanned::new(0..0, DeValue::Table(table.into_inner()))),
            Err(error) => {
                let origin = error.span().map_or(self.file.clone(), |span| self.at(span.start));
                let report = origin.error(format!("this is not valid TOML: {}", error.message()));
                Err(match error.span().and_then(|span| self.lookalike_in_line(span.start)) {
                    Some(letter) => report.with_help(format!(
                        "this line has U+{:04X}, which only looks like a space, a quote or a minus: type it again",
                        u32::from(letter)
                    )),
                    None => report,
                })
            }
        }
    }

    /// What text that is copied from a page or a word processor brings with it.
    fn lookalike_in_line(&self, offset: usize) -> Option<char> {
        let start = self.text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1);
        let mut letters = self.text[start..].chars().take_while(|letter| !"\n#".contains(*letter));
        letters.find(|&letter| {
            !letter.is_ascii() && (letter.is_whitespace() || "\u{200B}‘’“”–−".contains(letter))
        })
    }

    fn at(&self, offset: usize) -> Origin {
        self.file.in_text(&self.text, offset)
    }
}

impl<'a> Node<'a> {
    pub fn root(document: &'a Document, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { document, key: "", value }
    }

    pub fn origin(self) -> Origin {
        self.document.at(self.value.span().start)
    }

    /// Reads this value with `read`, and keeps its origin with the value or the error.
    pub fn given<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<Given<T>> {
        let origin = self.origin();
        match read(self) {
            Ok(value) => Ok(Given { value, origin }),
            Err(error) => Err(origin.locate(error)),
        }
    }

    pub fn is_not(self, wanted: &str) -> Error {
        let found = self.value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.origin().error(format!("`{}` needs {wanted}, not {article} {found}", self.key))
    }

    pub fn as_bool(self) -> Option<bool> {
        self.value.get_ref().as_bool()
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn as_list(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let items = self.value.get_ref().as_array()?;
        Some(items.iter().map(move |value| Self { value, ..self }))
    }

    /// The items of a list, or else this one value.
    pub fn one_or_more(self) -> Vec<Self> {
        self.as_list().map_or_else(|| vec![self], Iterator::collect)
    }

    pub fn string(self) -> Result<String> {
        self.as_str().map(str::to_owned).ok_or_else(|| self.is_not("a string"))
    }

    pub fn number(self) -> Result<Number> {
        let number = match self.value.get_ref() {
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .map(Number::Int)
                .map_err(|_| Error::usage("this integer is out of range for any type")),
            DeValue::Float(float) => float.as_str().parse(),
            _ => Err(self.is_not("a number")),
        };
        number.map_err(|error| self.origin().locate(error))
    }

    pub fn integer<T: TryFrom<i128>>(self) -> Result<T> {
        match (self.value.get_ref(), self.number()) {
            (_, Ok(Number::Int(value))) => T::try_from(value).map_err(|_| {
                self.origin().error(format!("{value} is out of range for `{}`", self.key))
            }),
            (DeValue::Integer(_), Err(error)) => Err(error),
            _ => Err(self.is_not("an integer")),
        }
    }

    /// The keys and values of a table, in the order of the file.
    pub fn entries(self) -> Result<Vec<(Given<&'a str>, Self)>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.is_not("a table"))?;
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter().map(|(key, value)| {
            let (origin, key) = (self.document.at(key.span().start), &**key.get_ref());
            (Given { value: key, origin }, Self { key, value, ..self })
        });
        Ok(entries.collect())
    }

    /// A table with no keys but the `known` ones. `explain` may have more to say about another.
    pub fn table(
        self,
        known: &[&str],
        explain: impl Fn(&str, Error) -> Error,
    ) -> Result<Table<'a>> {
        let entries = self.entries()?;
        match entries.iter().find(|(key, _)| !known.contains(&key.value)) {
            Some((Given { value: key, origin }, _)) => {
                Err(origin.locate(explain(key, unknown("key", key, known))))
            }
            None => Ok(Table { origin: self.origin(), entries }),
        }
    }
}

impl<'a> Table<'a> {
    pub fn node(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|(name, _)| name.value == key).map(|&(_, node)| node)
    }

    pub fn given<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<Given<T>>> {
        self.node(key).map(|node| node.given(read)).transpose()
    }

    pub fn get<T>(&self, key: &str, read: impl FnOnce(Node<'a>) -> Result<T>) -> Result<Option<T>> {
        Ok(self.given(key, read)?.map(|given| given.value))
    }

    /// Refuses any of `keys` that is present without `needed`.
    pub fn require_for(&self, keys: &[&str], needed: &str) -> Result<()> {
        match self.entries.iter().find(|(key, _)| keys.contains(&key.value)) {
            Some((key, _)) if self.node(needed).is_none() => {
                Err(key.origin.error(format!("`{}` means nothing without `{needed}`", key.value)))
            }
            _ => Ok(()),
        }
    }
}
