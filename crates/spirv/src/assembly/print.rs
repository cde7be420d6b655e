//! Prints one instruction as assembly.

use std::fmt;
use std::io::Write;

use spirula_base::FloatFormat;

use super::{float, literal};
use crate::{Id, Instruction, Operand};

/// Writes what follows `%result = `.
pub(super) fn write_operation(
    out: &mut Vec<u8>,
    instruction: Instruction<'_>,
    write_id: &impl Fn(&mut Vec<u8>, Id),
) {
    match instruction.opcode().name() {
        Some(name) => out.extend(name.as_bytes()),
        None => {
            _ = write!(out, "OpUnknown({}, {})", instruction.opcode().0, instruction.words().len())
        }
    }
    for operand in
        instruction.result_type().map(Operand::Id).into_iter().chain(instruction.operands())
    {
        out.push(b' ');
        match operand {
            Operand::Id(id) => write_id(out, id),
            Operand::Integer(word) => _ = write!(out, "{word}"),
            Operand::Float(word) => out.extend(float::print(word.into(), FloatFormat::F32).bytes()),
            Operand::Number(number) => literal::write_number(out, number),
            Operand::String(string) => literal::write_string(out, string),
            Operand::Enumerant(table, value) if table.knows(value) => {
                out.extend(table.describe(value).bytes())
            }
            Operand::Extended(set, number) => match set.table().and_then(|table| table.row(number))
            {
                Some(row) => out.extend(row.name.as_bytes()),
                None => _ = write!(out, "{number}"),
            },
            Operand::Opcode(opcode) => out.extend(opcode.to_string().bytes().skip("Op".len())),
            Operand::Enumerant(_, word) | Operand::Raw(word) => _ = write!(out, "!{word}"),
        }
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(id) = self.result_id() {
            write!(f, "{} = ", self.module().id_name(id))?;
        }
        let mut text = Vec::new();
        write_operation(&mut text, *self, &|out, id| out.extend(self.module().id_name(id).bytes()));
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
