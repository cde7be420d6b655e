//! Prints one instruction as assembly.

use std::fmt;
use std::io::Write;

use spirula_base::FloatFormat;

use super::{float, literal};
use crate::text::write_integer;
use crate::{ExtSet, Id, Instruction, Operand};

/// How to show ids, and whether to use a terminal's colours.
pub(super) struct Printer<WriteName> {
    pub write_name: WriteName,
    pub color: bool,
}

const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const YELLOW: &str = "\x1b[33m";
pub(super) const BLUE: &str = "\x1b[34m";
const PLAIN: &str = "\x1b[0m";

impl<WriteName: Fn(&mut Vec<u8>, Id)> Printer<WriteName> {
    /// Writes what follows `%result = `.
    pub fn operation(&self, out: &mut Vec<u8>, instruction: Instruction<'_>) {
        let Some(name) = instruction.opcode().name() else {
            return write_unknown(out, instruction);
        };
        out.extend_from_slice(name.as_bytes());
        if let Some(ty) = instruction.result_type() {
            self.operand(out, Operand::Id(ty));
        }
        let mut operands = instruction.operands();
        // After one `!word`, an assembler reads the rest without the grammar.
        let mut immediate = false;
        while let (words, Some(operand)) = (operands.remaining_words(), operands.next()) {
            immediate |= !has_text(operand);
            if immediate && !matches!(operand, Operand::Id(_)) {
                let words = &words[..words.len() - operands.remaining_words().len()];
                words.iter().for_each(|&word| self.operand(out, Operand::Raw(word)));
            } else {
                self.operand(out, operand);
            }
        }
    }

    #[inline]
    pub fn painted(&self, out: &mut Vec<u8>, color: &str, write: impl FnOnce(&mut Vec<u8>)) {
        if self.color {
            out.extend_from_slice(color.as_bytes());
            write(out);
            out.extend_from_slice(PLAIN.as_bytes());
        } else {
            write(out);
        }
    }

    /// How many bytes of `line` are not colours.
    pub fn width(&self, line: &[u8]) -> usize {
        let colors = line.windows(PLAIN.len()).filter(|&code| code == PLAIN.as_bytes()).count();
        line.len().saturating_sub(usize::from(self.color) * colors * (BLUE.len() + PLAIN.len()))
    }

    #[inline]
    pub fn operand(&self, out: &mut Vec<u8>, operand: Operand<'_>) {
        out.push(b' ');
        match operand {
            Operand::Id(id) => self.painted(out, YELLOW, |out| (self.write_name)(out, id)),
            Operand::Integer(word) => self.painted(out, RED, |out| write_integer(out, word)),
            Operand::Float(word) => {
                self.painted(out, RED, |out| {
                    out.extend(float::print(word.into(), FloatFormat::F32).bytes())
                });
            }
            Operand::Number(number) => {
                self.painted(out, RED, |out| literal::write_number(out, number))
            }
            Operand::String(string) => {
                self.painted(out, GREEN, |out| literal::write_string(out, string))
            }
            Operand::Enumerant(table, value) => {
                out.extend_from_slice(table.describe(value).as_bytes())
            }
            Operand::Extended(set, number) => match extended_name(set, number) {
                Some(name) => out.extend_from_slice(name.as_bytes()),
                None => write_integer(out, number),
            },
            Operand::Opcode(opcode) => out.extend(opcode.to_string().bytes().skip("Op".len())),
            Operand::Raw(word) => _ = write!(out, "!{word}"),
        }
    }
}

/// Whether the usual text for `operand` reads back as the same words.
#[inline]
fn has_text(operand: Operand<'_>) -> bool {
    match operand {
        Operand::Number(number) => literal::has_text(number),
        Operand::String(string) => string.is_padded_with_zeros(),
        Operand::Enumerant(table, value) => table.knows(value),
        Operand::Raw(_) => false,
        _ => true,
    }
}

fn extended_name(set: ExtSet, number: u32) -> Option<&'static str> {
    // spirv-as knows this set's one instruction only by its number.
    let table = set.table().filter(|_| set != ExtSet::DebugBreak)?;
    Some(table.row(number)?.name)
}

/// Writes an instruction as its bare words.
pub(super) fn write_unknown(out: &mut Vec<u8>, instruction: Instruction<'_>) {
    let words = instruction.words();
    _ = write!(out, "OpUnknown({}, {})", instruction.opcode().0, words.len());
    words[1..].iter().for_each(|word| _ = write!(out, " {word}"));
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(id) = self.result_id() {
            write!(f, "{} = ", self.module().id_name(id))?;
        }
        let write_name = |out: &mut Vec<u8>, id| out.extend(self.module().id_name(id).bytes());
        let mut text = Vec::new();
        Printer { write_name, color: false }.operation(&mut text, *self);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
