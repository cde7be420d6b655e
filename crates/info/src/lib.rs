//! What a kernel needs, reads and writes: the facts behind `spirula info`.
//!
//! A module need not be runnable to be described. Of a graphics module, or of one whose functions
//! the IR cannot hold, only the declarations are read, and a warning says so.
//!
//! `Display` gives the text, and `Serialize` the JSON, whose keys are a contract.

#![forbid(unsafe_code)]

mod constants;
mod layout;
mod matrices;
mod resources;
mod text;
mod vulkan;

use serde::Serialize;
use spirula_base::{ErrorKind, Result};
use spirula_ir::{Layouts, Module, Specialization, Usage};
use spirula_job::{Job, Reflection};
use spirula_spirv::{self as spirv, Capability, ExecutionModel, Opcode};

pub use self::constants::Constant;
pub use self::layout::{Member, Struct};
pub use self::matrices::{Matrix, MultiplyAdd};
pub use self::resources::{Access, Binding, Block};
pub use self::vulkan::Vulkan;

#[derive(Debug, Serialize)]
pub struct Info {
    pub spirv_version: String,
    pub generator: Option<&'static str>,
    pub entry_points: Vec<EntryPoint>,
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<Block>,
    /// What is done through device addresses.
    pub addresses: Access,
    /// Those that the blocks hold or point to.
    pub structs: Vec<Struct>,
    pub spec_constants: Vec<Constant>,
    pub matrices: Vec<Matrix>,
    pub multiply_adds: Vec<MultiplyAdd>,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub vulkan: Vulkan,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct EntryPoint {
    pub name: String,
    /// The execution model.
    pub stage: String,
    /// A size that the constants leave unknown or out of range is `None`.
    pub workgroup_size: Option<[Option<u32>; 3]>,
    /// The specialization constant that sets each size.
    pub workgroup_size_ids: [Option<u32>; 3],
    /// `None` if the functions were not read.
    pub shared_bytes: Option<u64>,
}

impl Info {
    /// Describes a module with the entry point and the constants that `job` chooses.
    pub fn of(spirv: &spirv::Module, job: &Job) -> Result<Self> {
        let all = |opcode| spirv.instructions().filter(move |it| it.opcode() == opcode);
        let text =
            |it: spirv::Instruction| it.string().map(|it| it.to_string()).unwrap_or_default();
        let stages = all(Opcode::EntryPoint).map(|it| ExecutionModel(it.operand_words()[0]));
        let is_compute = |stage| stage == ExecutionModel::GLCompute;
        let mut warnings = Vec::new();
        let imported = match stages.clone().next().is_some() && stages.clone().all(is_compute) {
            true => Module::import(spirv).map_err(|error| error.to_string()),
            false => Err("this is not a module of compute shaders alone".into()),
        };
        let has_code = imported.is_ok();
        let declared = imported.or_else(|reason| {
            warnings.push(format!("what is used, read and written is unknown: {reason}"));
            let (module, skipped) = Module::import_declarations(spirv)?;
            warnings.extend(skipped.map(|error| format!("declarations are left out: {error}")));
            Ok(module)
        })?;
        let entry = job.entry.as_ref().map(|entry| entry.value.as_str());
        let choices = job.specialization(&Reflection::of_choices(&declared, entry)?)?;
        let module = declared.with_constants(&choices)?;
        let entries: Vec<_> = (stages.zip(&declared.entry_points).zip(&module.entry_points))
            .filter(|(_, entry)| choices.entry.as_ref().is_none_or(|name| *name == entry.name))
            .collect();
        let roots = entries.iter().map(|(_, entry)| entry.function);
        let usage = has_code.then(|| Usage::of(&module, roots.clone()));
        let layouts = Layouts::new(&module.context.types);
        let entry_points = entries.iter().map(|&((stage, original), entry)| {
            let used = || Usage::of(&module, [entry.function]).used;
            EntryPoint {
                name: entry.name.clone(),
                stage: stage.to_string(),
                workgroup_size: entry.workgroup_size.map(|sizes| sizes.map(|size| size.fixed())),
                workgroup_size_ids: constants::workgroup_size_ids(&declared.context, original),
                shared_bytes: has_code.then(|| module.context.shared_bytes(&layouts, used())),
            }
        });
        let entry_points: Vec<_> = entry_points.collect();
        for entry in entry_points.iter().filter(|_| has_code) {
            warnings.extend(obstacle(&declared, &entry.name, &choices));
        }
        let mut names = layout::Names::new(&module.context, &layouts);
        let capabilities = all(Opcode::Capability).map(|it| Capability(it.operand_words()[0]));
        let extensions: Vec<_> = all(Opcode::Extension).map(text).collect();
        let spec_constants = constants::list(&declared.context, &choices);
        let unknown =
            choices.constants.keys().filter(|&&id| spec_constants.iter().all(|it| it.id != id));
        warnings
            .extend(unknown.map(|id| format!("the module has no specialization constant {id}")));
        Ok(Self {
            spirv_version: spirv.version().to_string(),
            generator: spirv.header().generator_name().filter(|_| spirv.header().generator != 0),
            entry_points,
            bindings: resources::bindings(&mut names, usage.as_ref()),
            push_constants: resources::push_constants(&mut names, usage.as_ref()),
            addresses: usage.as_ref().map(Usage::of_addresses).into(),
            structs: names.into_structs(),
            spec_constants,
            matrices: matrices::types(&module.context),
            multiply_adds: matrices::multiply_adds(&module, roots.filter(|_| has_code))?,
            vulkan: Vulkan::of(spirv, capabilities.clone(), &extensions),
            capabilities: capabilities.map(|capability| capability.to_string()).collect(),
            extensions,
            warnings,
        })
    }
}

/// Why no device could dispatch an entry point with these constants.
fn obstacle(module: &Module, entry: &str, choices: &Specialization) -> Option<String> {
    let choices = Specialization { entry: Some(entry.into()), ..choices.clone() };
    let error = module.specialize(&choices).err().filter(|it| it.kind() == ErrorKind::Invalid)?;
    Some(format!("`{entry}` cannot be dispatched with these constants: {error}"))
}
