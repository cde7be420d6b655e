//! The comments that spirv-dis adds on request: headings, and remarks at the ends of lines.

use std::io::Write;

use rustc_hash::FxHashMap;

use super::print::Printer;
use crate::grammar::Class;
use crate::{DisassembleOptions, Id, Instruction, Opcode};

const HEADER_BYTES: u32 = 20;
/// Remarks start here or further right, lined up with that of the line above.
const LEAST_COLUMN: usize = 52;
const WIDEST_COLUMN: usize = 256;

#[derive(Default)]
pub(super) struct Comments {
    /// The headings that have been written.
    headings: Vec<&'static str>,
    /// The remark for each decorated id.
    decorations: FxHashMap<Id, Vec<u8>>,
    /// Where the remark of the line above starts, if it has one.
    column: usize,
}

impl Comments {
    /// The title of the section that `instruction` opens, if it is the first of it.
    pub fn section(&mut self, instruction: Instruction<'_>) -> Option<&'static str> {
        let heading = match (instruction.opcode(), instruction.opcode().row()?.class?) {
            (Opcode::DecorationGroup | Opcode::TypeForwardPointer, _) => return None,
            (_, Class::Debug) => "Debug Information",
            (_, Class::Annotation) => "Annotations",
            (_, Class::TypeDeclaration) => "Types, variables and constants",
            _ => return None,
        };
        (!self.headings.contains(&heading)).then(|| self.headings.push(heading)).map(|()| heading)
    }

    /// Ends the line that starts at `out[start]` with its remarks.
    pub fn remark(
        &mut self,
        out: &mut Vec<u8>,
        start: usize,
        instruction: Instruction<'_>,
        printer: &Printer<impl Fn(&mut Vec<u8>, Id)>,
        options: DisassembleOptions,
    ) {
        let mut remarks = Vec::new();
        if options.offsets {
            _ = write!(remarks, ", {:#010x}", HEADER_BYTES + 4 * instruction.entry.start);
        }
        match (instruction.opcode(), instruction.result_id()) {
            _ if !options.comment => {}
            (Opcode::Name, _) => _ = write!(remarks, ", id %{}", instruction.operand_words()[0]),
            (Opcode::Decorate, _) => {
                let remark = self.decorations.entry(instruction.operand_words()[0]).or_default();
                remark.push(b',');
                instruction.operands().skip(1).for_each(|it| printer.operand(remark, it));
            }
            (_, Some(id)) => remarks.extend(self.decorations.remove(&id).unwrap_or_default()),
            _ => {}
        }
        let Some(remarks) = remarks.strip_prefix(b",") else { return self.column = 0 };
        let width = printer.width(&out[start..]);
        self.column = (width + 2).max(self.column).max(LEAST_COLUMN).next_multiple_of(4);
        out.resize(out.len() + self.column - width, b' ');
        out.push(b';');
        // A line break in a decoration's string would end the comment.
        out.extend(remarks.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }));
        // One long line must not pad every line after it without limit.
        self.column = self.column.min(WIDEST_COLUMN);
    }
}
