//! Decodes an instruction's words into typed operands.

use crate::grammar::{Count, Kind, Row, Slot, Table};
use crate::pattern::Pattern;
use crate::{ExtSet, Id, LiteralString, Number, NumberType, Opcode};

/// One operand. An enumerant's parameters are the operands that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand<'a> {
    Id(Id),
    Integer(u32),
    /// The bits of a 32-bit float.
    Float(u32),
    /// The value of a constant or of a switch case.
    Number(Number<'a>),
    String(LiteralString<'a>),
    /// A value or a mask of that table, which may lack it: see [`Table::knows`].
    Enumerant(&'static Table, u32),
    /// The number of an extended instruction.
    Extended(ExtSet, u32),
    /// The operation of an `OpSpecConstantOp`.
    Opcode(Opcode),
    /// A word that an unknown opcode, enumerant or type leaves without a known meaning.
    Raw(u32),
}

/// What earlier instructions say about how to decode one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Context {
    None,
    Number(NumberType),
    Set(ExtSet),
}

/// Why words do not fit the grammar.
pub(crate) enum Malformed {
    Missing(&'static str),
    Extra(usize),
    UnendedString,
    ShortNumber(NumberType),
}

/// The operands of an instruction, after its result type and id.
#[derive(Clone, Debug)]
pub struct Operands<'a> {
    words: &'a [u32],
    /// `None` once the remaining words are raw.
    pattern: Option<Pattern>,
    context: Context,
}

const RAW: Slot = Slot { kind: Kind::LiteralInteger, count: Count::Any, name: "word" };

impl<'a> Operands<'a> {
    #[inline]
    pub(crate) fn new(row: Option<&Row>, words: &'a [u32], context: Context) -> Self {
        Self { words, pattern: row.map(Pattern::new), context }
    }

    /// Pairs each operand with its name and kind in the grammar.
    pub fn with_slots(mut self) -> impl Iterator<Item = (Slot, Operand<'a>)> {
        std::iter::from_fn(move || self.try_next().ok().flatten())
    }

    /// The words of the operands still to come.
    pub fn remaining_words(&self) -> &'a [u32] {
        self.words
    }

    #[inline]
    pub(crate) fn try_next(&mut self) -> Result<Option<(Slot, Operand<'a>)>, Malformed> {
        let words = self.words;
        let Some((&word, rest)) = words.split_first() else {
            let required = self.pattern.as_ref().and_then(Pattern::required);
            return required.map_or(Ok(None), |slot| Err(Malformed::Missing(slot.name)));
        };
        self.words = rest;
        let Some(pattern) = &mut self.pattern else { return Ok(Some((RAW, Operand::Raw(word)))) };
        let slot = pattern.next().ok_or(Malformed::Extra(words.len()))?;
        let operand = match (slot.kind, self.context) {
            (Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics, _) => Operand::Id(word),
            (Kind::LiteralInteger, _) => Operand::Integer(word),
            (Kind::LiteralFloat, _) => Operand::Float(word),
            (Kind::LiteralString, _) => {
                let (string, rest) = LiteralString::split(words).ok_or(Malformed::UnendedString)?;
                self.words = rest;
                Operand::String(string)
            }
            (Kind::LiteralContextDependentNumber, Context::Number(ty)) => {
                let split = words.split_at_checked(ty.words());
                let (words, rest) = split.ok_or(Malformed::ShortNumber(ty))?;
                self.words = rest;
                Operand::Number(Number { ty, words })
            }
            (Kind::LiteralExtInstInteger, Context::Set(set)) => {
                pattern.extended(set, word);
                Operand::Extended(set, word)
            }
            (Kind::LiteralSpecConstantOpInteger, _) if pattern.operation(word) => {
                Operand::Opcode(Opcode(word as u16))
            }
            (Kind::Enum(table), _) => {
                if !pattern.enumerant(table, word) {
                    self.pattern = None;
                }
                Operand::Enumerant(table, word)
            }
            _ => {
                self.pattern = None;
                Operand::Raw(word)
            }
        };
        Ok(Some((slot, operand)))
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    #[inline]
    fn next(&mut self) -> Option<Operand<'a>> {
        self.try_next().ok().flatten().map(|(_, operand)| operand)
    }
}

impl Malformed {
    pub fn explain(&self, opcode: Opcode) -> String {
        match self {
            Self::Missing(name) => format!("{opcode} lacks its operand `{name}`"),
            Self::Extra(1) => format!("{opcode} has 1 word too many"),
            Self::Extra(words) => format!("{opcode} has {words} words too many"),
            Self::UnendedString => format!("a string in {opcode} has no end"),
            Self::ShortNumber(ty) => format!("{opcode} has too few words for a literal of {ty}"),
        }
    }
}
