//! Writes a listing, with glslang's spacing.

use std::io::{self, Write};

use super::descriptions::Descriptions;
use super::{BOUND, GENERATOR, IMAGE_FLAGS, IMAGE_SAMPLING, UNNAMED_LOOP_CONTROL, VERSION, names};
use crate::grammar::Table;
use crate::text::{write_integer, write_lines};
use crate::*;

const RESULT_WIDTH: usize = 16;
const TYPE_WIDTH: usize = 12;
const CASE_INDENT: usize = 35;
/// SPIR-V's limit on nesting. Deeper constructs are not indented further.
const DEEPEST: usize = 1023;

/// Enumerations that glslang prints as numbers.
const NUMERIC: [&Table; 4] = [
    FPEncoding::table(),
    PackedVectorFormat::table(),
    TensorOperands::table(),
    CooperativeMatrixReduce::table(),
];
/// Masks that glslang sets off from the next operand with a second space.
const SET_OFF: [&Table; 2] = [LoopControl::table(), FunctionControl::table()];

impl Module {
    /// Writes what `glslang -H` prints, from its `// Module Version` line on.
    pub fn write_listing(&self, mut out: impl io::Write) -> io::Result<()> {
        let Header { version, generator, bound, .. } = self.header;
        writeln!(
            out,
            "{VERSION} {:x}\n{GENERATOR} {generator:x}\n{BOUND} {bound}\n",
            version.word()
        )?;
        let mut descriptions = Descriptions::default();
        let mut nesting = Nesting::default();
        write_lines(self, out, |out, instruction| {
            let (indent, case_indent) = nesting.indents(instruction);
            let mut line = Line { out, descriptions: &descriptions };
            line.start(instruction, indent);
            line.operands(instruction, CASE_INDENT + case_indent);
            descriptions.learn(instruction);
        })
    }
}

/// The constructs that are open. One opens at a conditional branch, and closes at its merge block.
#[derive(Default)]
struct Nesting {
    merges: Vec<Id>,
    declared_merge: Option<Id>,
}

impl Nesting {
    /// The indentation of `instruction`, and of what follows it.
    fn indents(&mut self, instruction: Instruction<'_>) -> (usize, usize) {
        if instruction.opcode() == Opcode::Label {
            self.merges.pop_if(|merge| Some(*merge) == instruction.result_id());
        }
        let depth = self.merges.len();
        match instruction.opcode() {
            Opcode::LoopMerge | Opcode::SelectionMerge => {
                self.declared_merge = instruction.ids().next()
            }
            Opcode::BranchConditional | Opcode::Switch => {
                self.merges.extend(self.declared_merge.take())
            }
            _ => {}
        }
        (2 * depth.min(DEEPEST), 2 * self.merges.len().min(DEEPEST))
    }
}

struct Line<'a> {
    out: &'a mut Vec<u8>,
    descriptions: &'a Descriptions,
}

impl Line<'_> {
    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn spaces(&mut self, count: usize) {
        self.out.resize(self.out.len() + count, b' ');
    }

    fn described(&mut self, number: u32, description: &[u8]) {
        write_integer(self.out, number);
        if !description.is_empty() {
            self.out.push(b'(');
            self.out.extend_from_slice(description);
            self.out.push(b')');
        }
    }

    fn id(&mut self, id: Id) {
        self.text(" ");
        self.described(id, self.descriptions.get(id));
    }

    fn numbers(&mut self, words: &[u32]) {
        for &word in words {
            self.text(" ");
            write_integer(self.out, word);
        }
    }

    fn right_aligned(&mut self, id: Option<Id>, width: usize) {
        let start = self.out.len();
        if let Some(id) = id {
            self.described(id, self.descriptions.get(id));
        }
        let padding = width.saturating_sub(self.out.len() - start);
        self.spaces(padding);
        self.out[start..].rotate_right(padding);
    }

    /// Writes the result, its type and the opcode.
    fn start(&mut self, instruction: Instruction<'_>, indent: usize) {
        self.right_aligned(instruction.result_id(), RESULT_WIDTH);
        self.text(if instruction.result_id().is_some() { ":" } else { " " });
        self.right_aligned(instruction.result_type(), TYPE_WIDTH);
        self.spaces(1 + indent);
        self.name(Opcode::table(), instruction.opcode().0.into());
    }

    fn name(&mut self, table: &Table, value: u32) {
        match names::name(table, value) {
            Some(name) => self.text(name),
            None => _ = write!(self.out, "Unknown({value})"),
        }
    }

    fn operands(&mut self, instruction: Instruction<'_>, case_indent: usize) {
        match (instruction.opcode(), instruction.operand_words()) {
            (Opcode::Switch | Opcode::GroupMemberDecorate, _) if !instruction.entry.opaque => {
                self.pairs(instruction, case_indent);
            }
            (
                Opcode::TypeImage,
                &[ty, dim, depth, arrayed, ms, sampled, format, ref access @ ..],
            ) => {
                self.id(ty);
                self.enumerant(Dim::table(), dim);
                for (flag, _) in
                    IMAGE_FLAGS.iter().zip([depth, arrayed, ms]).filter(|flag| flag.1 != 0)
                {
                    _ = write!(self.out, " {flag}");
                }
                match IMAGE_SAMPLING.get(sampled as usize) {
                    Some(sampling) => _ = write!(self.out, " {sampling}"),
                    None => self.numbers(&[sampled]),
                }
                self.text(" format:");
                self.name(ImageFormat::table(), format);
                access.iter().for_each(|&access| self.enumerant(AccessQualifier::table(), access));
            }
            (Opcode::SpecConstantOp, [operation, operands @ ..]) => {
                self.numbers(&[*operation]);
                operands.iter().for_each(|&word| self.id(word));
            }
            (Opcode::ExtInst, &[set, number, ref operands @ ..]) => {
                let table = instruction.module().ext_set(set).filter(|&set| set != ExtSet::OpenCl);
                let name =
                    table.and_then(|set| set.table()?.row(number)).map_or("", |row| row.name);
                self.id(set);
                self.text(" ");
                self.described(number, name.as_bytes());
                operands.iter().for_each(|&word| self.id(word));
            }
            (Opcode::ExtInstWithForwardRefsKHR, &[set, number, ref operands @ ..]) => {
                self.id(set);
                self.numbers(&[number]);
                operands.iter().for_each(|&word| self.id(word));
            }
            (Opcode::ConstantDataKHR | Opcode::SpecConstantDataKHR, words) => {
                match LiteralString::split(words) {
                    Some((string, [])) if is_plain_text(string) => self.string(string, true),
                    _ => self.numbers(words),
                }
            }
            _ => self.usual_operands(instruction),
        }
    }

    /// Writes a line for each case of a switch, or for each member that a group decorates.
    fn pairs(&mut self, instruction: Instruction<'_>, indent: usize) {
        let is_switch = instruction.opcode() == Opcode::Switch;
        let mut operands = instruction.operands();
        for operand in operands.by_ref().take(if is_switch { 2 } else { 1 }) {
            self.operand(operand, None);
        }
        if !operands.remaining_words().is_empty() {
            self.text(" ");
        }
        while let (Some(first), Some(second)) = (operands.next(), operands.next()) {
            self.text("\n");
            self.spaces(indent);
            self.text(if is_switch { "case" } else { "Type" });
            self.operand(first, None);
            self.text(if is_switch { ":" } else { ", member" });
            self.operand(second, None);
        }
    }

    fn usual_operands(&mut self, instruction: Instruction<'_>) {
        let numeric_parameters = matches!(
            instruction.opcode(),
            Opcode::Decorate | Opcode::MemberDecorate | Opcode::ExecutionMode
        );
        let mut operands = instruction.operands();
        let mut previous = None;
        while let Some(operand) = operands.next() {
            self.operand(operand, previous);
            previous = Some(operand);
            let Operand::Enumerant(table, value) = operand else { continue };
            let rest = operands.remaining_words();
            if numeric_parameters && (table, value) != (Decoration::table(), Decoration::BuiltIn.0)
            {
                return self.numbers(rest);
            }
            let has_names =
                table.is_mask && !NUMERIC.contains(&table) && unnamed(table, value) != value;
            if has_names && (rest.is_empty() || SET_OFF.contains(&table)) {
                self.text(" ");
            }
        }
    }

    fn operand(&mut self, operand: Operand<'_>, previous: Option<Operand<'_>>) {
        match operand {
            Operand::Id(id) => self.id(id),
            Operand::Number(number) => self.numbers(number.words),
            Operand::String(string) => {
                self.string(string, !matches!(previous, Some(Operand::String(_))))
            }
            Operand::Enumerant(table, value) if !NUMERIC.contains(&table) => {
                if table == TensorAddressingOperands::table()
                    && !matches!(previous, Some(Operand::Id(_)))
                {
                    self.text(" ");
                }
                self.enumerant(table, value);
            }
            Operand::Opcode(opcode) => self.numbers(&[opcode.0.into()]),
            Operand::Integer(word)
            | Operand::Float(word)
            | Operand::Enumerant(_, word)
            | Operand::Extended(_, word)
            | Operand::Raw(word) => self.numbers(&[word]),
        }
    }

    fn enumerant(&mut self, table: &Table, value: u32) {
        let unnamed = unnamed(table, value);
        if value != 0 && value == unnamed {
            return self.text(" ");
        }
        for part in table.parts(value & !unnamed) {
            self.text(" ");
            self.name(table, part);
        }
    }

    fn string(&mut self, string: LiteralString<'_>, set_off: bool) {
        self.text(if set_off { "  \"" } else { " \"" });
        self.out.extend(string.bytes());
        self.text("\"");
    }
}

/// The bits of `value` that a listing leaves out.
fn unnamed(table: &Table, value: u32) -> u32 {
    if table == LoopControl::table() && table.knows(value) {
        value & UNNAMED_LOOP_CONTROL
    } else {
        0
    }
}

fn is_plain_text(string: LiteralString<'_>) -> bool {
    string.is_padded_with_zeros() && string.bytes().all(|byte| byte.is_ascii() && byte != b'"')
}
