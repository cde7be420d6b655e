//! Writes a whole module as assembly.

use std::io;

use super::comments::Comments;
use super::friendly::FriendlyNames;
use super::header;
use super::print::{BLUE, Printer, write_unknown};
use crate::text::write_lines;
use crate::{Instruction, Module, Opcode};

/// How to write assembly. The default is that of spirv-dis.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisassembleOptions {
    /// Shows `%7` instead of a name made from debug information, types and values.
    pub raw_id: bool,
    /// Leaves out the comments that give the version, the generator and the bound.
    pub no_header: bool,
    /// Starts each line at the margin, instead of lining up the opcodes.
    pub no_indent: bool,
    /// Ends each line with the instruction's offset in bytes.
    pub offsets: bool,
    /// Gives each section a heading, and repeats each decoration beside its target.
    pub comment: bool,
    /// Uses a terminal's colours.
    pub color: bool,
}

const OPCODE_COLUMN: usize = 15;

impl Module {
    /// Writes assembly. It is UTF-8 if the module's strings are.
    pub fn disassemble(
        &self,
        mut out: impl io::Write,
        options: DisassembleOptions,
    ) -> io::Result<()> {
        if !options.no_header {
            header::write(&mut out, &self.header)?;
        }
        // An instruction that has to be shown as bare words refers to ids by their numbers.
        let raw_id =
            options.raw_id || self.instructions().any(|instruction| instruction.entry.opaque);
        let names = if raw_id { FriendlyNames::default() } else { FriendlyNames::of(self) };
        let write_name = |out: &mut Vec<u8>, id| {
            out.push(b'%');
            names.write(out, id);
        };
        let printer = Printer { write_name, color: options.color };
        let indent = |out: &mut Vec<u8>, used: usize| {
            if !options.no_indent {
                out.resize(out.len() + OPCODE_COLUMN.saturating_sub(used), b' ');
            }
        };
        let mut result = Vec::new();
        let mut write_instruction = |out: &mut Vec<u8>, instruction: Instruction<'_>| {
            match instruction.result_id() {
                _ if instruction.entry.opaque => {
                    indent(out, 0);
                    return write_unknown(out, instruction);
                }
                Some(id) => {
                    result.clear();
                    write_name(&mut result, id);
                    indent(out, result.len() + " = ".len());
                    printer.painted(out, BLUE, |out| out.extend_from_slice(&result));
                    out.extend_from_slice(b" = ");
                }
                None => indent(out, 0),
            }
            printer.operation(out, instruction);
        };
        if !(options.offsets || options.comment) {
            return write_lines(self, out, write_instruction);
        }
        let heading = |out: &mut Vec<u8>, title: &str| {
            out.push(b'\n');
            indent(out, 0);
            out.extend(b"; ".iter().chain(title.as_bytes()));
        };
        let mut comments = Comments::default();
        write_lines(self, out, |out, instruction| {
            if options.comment && instruction.opcode() == Opcode::Function {
                heading(out, "Function ");
                names.write(out, instruction.words()[2]);
                out.push(b'\n');
            } else if let Some(title) = comments.section(instruction).filter(|_| options.comment) {
                heading(out, title);
                out.push(b'\n');
            }
            let start = out.len();
            write_instruction(out, instruction);
            comments.remark(out, start, instruction, &printer, options);
        })
    }
}
