//! A borrowed view of one instruction.

use std::fmt;

use spirula_base::Place;

use crate::module::Entry;
use crate::{Id, LiteralString, Module, Opcode, Operand, Operands};

/// An instruction of a [`Module`]. `Display` gives its assembly.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub(crate) module: &'a Module,
    pub(crate) entry: &'a Entry,
    pub(crate) index: usize,
}

impl<'a> Instruction<'a> {
    /// The position in the module, counted from 0.
    pub fn index(self) -> usize {
        self.index
    }

    pub fn module(self) -> &'a Module {
        self.module
    }

    #[inline]
    pub fn opcode(self) -> Opcode {
        self.entry.opcode
    }

    /// All the words, starting with the one that holds the word count and the opcode.
    #[inline]
    pub fn words(self) -> &'a [u32] {
        let words = &self.module.words[self.entry.start as usize..];
        &words[..(words[0] >> 16) as usize]
    }

    #[inline]
    pub fn result_type(self) -> Option<Id> {
        (self.entry.results == 2).then(|| self.words()[1])
    }

    #[inline]
    pub fn result_id(self) -> Option<Id> {
        (self.entry.results > 0).then(|| self.words()[usize::from(self.entry.results)])
    }

    /// The words after the result type and id. Every operand that the grammar requires is there,
    /// unless an unknown enumerant comes before it.
    #[inline]
    pub fn operand_words(self) -> &'a [u32] {
        &self.words()[1 + usize::from(self.entry.results)..]
    }

    /// The operands after the result type and id.
    #[inline]
    pub fn operands(self) -> Operands<'a> {
        Operands::new(self.opcode().row(), self.operand_words(), self.entry.context)
    }

    /// The ids among [`Self::operands`].
    pub fn ids(self) -> impl Iterator<Item = Id> + 'a {
        self.operands().filter_map(|operand| match operand {
            Operand::Id(id) => Some(id),
            _ => None,
        })
    }

    /// The first string among [`Self::operands`].
    pub fn string(self) -> Option<LiteralString<'a>> {
        self.operands().find_map(|operand| match operand {
            Operand::String(string) => Some(string),
            _ => None,
        })
    }

    /// The line in the module's source, or in a binary the ordinal. Both count from 1.
    pub fn line(self) -> u32 {
        self.entry.line
    }

    /// Where the instruction is, with its text. This is for errors: it searches the source.
    pub fn place(self) -> Place {
        let mut place = self.module.source().place(self.line(), 0);
        place.excerpt.get_or_insert_with(|| self.to_string());
        place
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
