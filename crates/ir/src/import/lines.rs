//! Gives each instruction a location: its line in the author's source, or else in the module.

use rustc_hash::FxHashMap;
use spirula_base::{Location, Source, SourceId, SourceKind, Sources};
use spirula_spirv::grammar::extended::nonsemantic_shader_debuginfo::NonsemanticShaderDebuginfo as Debug;
use spirula_spirv::{ExtSet, Id, Instruction, Module, Opcode};

use super::blocks::is_terminator;
use super::text;

struct Lines<'a> {
    spirv: &'a Module,
    sources: &'a mut Sources,
    by_name: FxHashMap<String, SourceId>,
    /// By the id of an `OpString` or a `DebugSource`.
    by_id: FxHashMap<Id, SourceId>,
    texts: FxHashMap<SourceId, String>,
    /// The file whose text may be continued.
    open: Option<SourceId>,
    current: Option<Location>,
    /// Where `DebugGlobalVariable` says that each variable is declared.
    variables: Vec<(Id, Location)>,
}

pub(super) fn locations(spirv: &Module, sources: &mut Sources) -> Vec<Location> {
    let module = Some(sources.push(spirv.source().clone()));
    let mut lines = Lines {
        spirv,
        sources,
        by_name: FxHashMap::default(),
        by_id: FxHashMap::default(),
        texts: FxHashMap::default(),
        open: None,
        current: None,
        variables: Vec::new(),
    };
    let mut locations = Vec::with_capacity(spirv.instructions().len());
    for instruction in spirv.instructions() {
        lines.read(instruction);
        let own = Location { source: module, line: instruction.line(), column: 0 };
        locations.push(lines.current.filter(|location| location.line > 0).unwrap_or(own));
        if is_terminator(instruction.opcode()) {
            lines.current = None;
        }
    }
    for (id, location) in lines.variables {
        if let Some(variable) = spirv.definition(id) {
            locations[variable.index()] = location;
        }
    }
    for (source, text) in lines.texts {
        sources[source].text = Some(without_prologue(&text).into());
    }
    locations
}

/// For SPIR-V 1.0, glslang puts its options before the text, on lines that it does not count.
fn without_prologue(text: &str) -> &str {
    let rest = text.starts_with("// OpModuleProcessed").then(|| text.split_once("#line 1\n"));
    rest.flatten().map_or(text, |(_, rest)| rest)
}

impl Lines<'_> {
    /// Debug information that makes no sense is passed over: the kernel does not depend on it.
    fn read(&mut self, instruction: Instruction) -> Option<()> {
        match (instruction.opcode(), instruction.operand_words()) {
            (Opcode::Source, &[_, _, file, _, ..]) => self.start_text(file, text(instruction)),
            (Opcode::SourceContinued, _) => self.continue_text(&text(instruction))?,
            (Opcode::Line, &[file, line, column]) => {
                self.current = Some(Location { source: Some(self.file(file)?), line, column });
            }
            (Opcode::NoLine, _) => self.current = None,
            (Opcode::ExtInst, &[set, number, ref operands @ ..])
                if self.spirv.ext_set(set) == Some(ExtSet::ShaderDebugInfo) =>
            {
                self.read_debug_info(instruction.result_id()?, Debug(number), operands)?;
            }
            _ => {}
        }
        Some(())
    }

    fn read_debug_info(&mut self, id: Id, instruction: Debug, operands: &[Id]) -> Option<()> {
        match (instruction, operands) {
            (Debug::DebugSource, &[file, ref rest @ ..]) => {
                let source = self.file(file)?;
                self.by_id.insert(id, source);
                self.start_text(file, self.string(*rest.first()?)?);
            }
            (Debug::DebugSourceContinued, &[more, ..]) => {
                self.continue_text(&self.string(more)?)?
            }
            (Debug::DebugLine, &[source, line, _, column, ..]) => {
                self.current = self.location(source, line, column);
            }
            (Debug::DebugNoLine, _) => self.current = None,
            (Debug::DebugGlobalVariable, &[_, _, source, line, column, _, _, variable, ..]) => {
                self.variables.push((variable, self.location(source, line, column)?));
            }
            _ => {}
        }
        Some(())
    }

    fn location(&self, source: Id, line: Id, column: Id) -> Option<Location> {
        let number = |id| {
            let constant = self.spirv.definition(id).filter(|it| it.opcode() == Opcode::Constant);
            constant?.operand_words().first().copied()
        };
        let source = Some(*self.by_id.get(&source)?);
        Some(Location { source, line: number(line)?, column: number(column)? })
    }

    fn string(&self, id: Id) -> Option<String> {
        self.spirv.definition(id).filter(|string| string.opcode() == Opcode::String).map(text)
    }

    fn file(&mut self, name: Id) -> Option<SourceId> {
        if !self.by_id.contains_key(&name) {
            let source = self.by_name.entry(self.string(name)?).or_insert_with_key(|name| {
                let kind = SourceKind::Program;
                self.sources.push(Source { name: name.clone(), kind, text: None })
            });
            self.by_id.insert(name, *source);
        }
        self.by_id.get(&name).copied()
    }

    fn start_text(&mut self, name: Id, text: String) {
        self.open = self.file(name);
        self.texts.extend(self.open.map(|source| (source, text)));
    }

    fn continue_text(&mut self, more: &str) -> Option<()> {
        self.texts.get_mut(&self.open?).map(|text| text.push_str(more))
    }
}
