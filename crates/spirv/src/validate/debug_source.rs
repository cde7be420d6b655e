//! What a module's debug instructions say of the program that it was compiled from.

use spirula_base::Place;

use super::outline::is_terminator;
use crate::grammar::extended::nonsemantic_shader_debuginfo::NonsemanticShaderDebuginfo as Debug;
use crate::{ExtSet, Id, Instruction, Module, Opcode};

/// The number and the operands of an instruction of `NonSemantic.Shader.DebugInfo`.
pub(super) fn debug_info(instruction: Instruction<'_>) -> Option<(Debug, &[u32])> {
    let is_extended = is!(instruction.opcode(), Opcode: ExtInst | ExtInstWithForwardRefsKHR);
    let [set, number, operands @ ..] = instruction.operand_words() else { return None };
    (is_extended && instruction.module().ext_set(*set) == Some(ExtSet::ShaderDebugInfo))
        .then_some((Debug(*number), operands))
}

/// The place that the `OpLine` or `DebugLine` in force at `instruction` gives.
pub(super) fn source_of(instruction: Instruction<'_>) -> Option<Place> {
    let module = instruction.module();
    let number = |id| module.definition(id)?.operand_words().first().copied();
    for earlier in module.instructions().take(instruction.index()).rev() {
        let (file, line) = match (earlier.opcode(), earlier.operand_words(), debug_info(earlier)) {
            (Opcode::Line, &[file, line, _], _) => (file, line),
            (.., Some((Debug::DebugLine, &[source, line, ..]))) => {
                (*debug_info(module.definition(source)?)?.1.first()?, number(line)?)
            }
            (Opcode::NoLine, ..) | (.., Some((Debug::DebugNoLine, _))) => return None,
            (opcode, ..) if is_terminator(opcode) => return None,
            _ => continue,
        };
        let place = Place::line(module.definition(file)?.string()?, line, 0);
        return Some(Place::quoting(place, &text_of(module, file)));
    }
    None
}

/// The text that the module embeds for the file whose name is the string `file`.
fn text_of(module: &Module, file: Id) -> String {
    let string = |id| module.definition(id)?.string();
    let (mut text, mut is_in_file) = (Vec::new(), false);
    for instruction in module.instructions() {
        let (starts, piece) = match (instruction.opcode(), debug_info(instruction)) {
            (Opcode::Source, _) => (Some(instruction.ids().next()), instruction.string()),
            (Opcode::SourceContinued, _) => (None, instruction.string()),
            (_, Some((Debug::DebugSource, &[name, text, ..]))) => (Some(Some(name)), string(text)),
            (_, Some((Debug::DebugSourceContinued, &[text, ..]))) => (None, string(text)),
            _ => continue,
        };
        if let Some(name) = starts {
            is_in_file = name == Some(file) && text.is_empty();
        }
        text.extend(piece.filter(|_| is_in_file).into_iter().flat_map(|piece| piece.bytes()));
    }
    let text = String::from_utf8_lossy(&text);
    // glslang puts lines of its own before the file.
    let start = text.starts_with("// OpModuleProcessed").then(|| text.split_once("#line 1\n"));
    start.flatten().map_or(&*text, |(_, file)| file).to_owned()
}
