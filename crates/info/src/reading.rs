//! Reads as much of a flat module as the IR can hold, and what it declares besides.

use spirula_base::Result;
use spirula_ir::Module;
use spirula_spirv::{self as spirv, Capability, ExecutionModel, Opcode};

const RUNNABLE: [ExecutionModel; 2] = [ExecutionModel::GLCompute, ExecutionModel::Kernel];

/// As much of a module as the IR can hold.
pub(crate) struct Reading {
    pub module: Module,
    /// One for each entry point of `module`.
    pub stages: Vec<ExecutionModel>,
    pub has_code: bool,
    pub warnings: Vec<String>,
}

impl Reading {
    pub fn of(spirv: &spirv::Module, entry: Option<&str>) -> Result<Self> {
        let stage = |entry: spirv::Instruction| ExecutionModel(entry.operand_words()[0]);
        let entries = all(spirv, Opcode::EntryPoint);
        let chosen = entries.clone().filter(|&it| entry.is_none_or(|name| name == text(it)));
        let other = chosen.clone().map(stage).find(|stage| !RUNNABLE.contains(stage));
        let reason = match (chosen.count(), other) {
            (0, _) => "there is no entry point".into(),
            (_, Some(stage)) => format!("{stage} is not Vulkan's compute stage"),
            (_, None) => match Module::import(spirv) {
                Ok(module) => {
                    let stages =
                        vec![RUNNABLE[usize::from(module.is_opencl())]; module.entry_points.len()];
                    return Ok(Self { module, stages, has_code: true, warnings: Vec::new() });
                }
                Err(error) => error.to_string(),
            },
        };
        let (module, skipped) = Module::import_declarations(spirv)?;
        let unknown = "what is used, read and written is unknown";
        let warning = match skipped {
            Some(error) => format!("{unknown}, and some declarations are left out: {error}"),
            None => format!("{unknown}: {reason}"),
        };
        let stages = entries.map(stage).collect();
        Ok(Self { module, stages, has_code: false, warnings: vec![warning] })
    }
}

fn all(
    spirv: &spirv::Module,
    opcode: Opcode,
) -> impl Iterator<Item = spirv::Instruction<'_>> + Clone {
    spirv.instructions().filter(move |instruction| instruction.opcode() == opcode)
}

/// Those that a module declares.
pub fn capabilities(spirv: &spirv::Module) -> impl Iterator<Item = Capability> {
    all(spirv, Opcode::Capability).map(|it| Capability(it.operand_words()[0]))
}

pub(crate) fn extensions(spirv: &spirv::Module) -> impl Iterator<Item = String> {
    all(spirv, Opcode::Extension).map(text)
}

fn text(instruction: spirv::Instruction) -> String {
    instruction.string().map(|string| string.to_string()).unwrap_or_default()
}
