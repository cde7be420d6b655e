//! What a kernel needs, reads and writes: the facts behind `spirula info`, and whether a device
//! profile has them.
//!
//! A module need not be runnable to be described. Of a graphics module, or of one whose functions
//! the IR cannot hold, only the declarations are read, and a warning says so.
//!
//! `Display` gives the text, and `Serialize` the JSON, whose keys are a contract.

#![forbid(unsafe_code)]

mod arguments;
mod constants;
mod entry;
mod fit;
mod layout;
mod matrices;
mod offers;
mod reading;
mod resources;
mod text;
mod vulkan;

use serde::Serialize;
use spirula_base::Result;
use spirula_ir::{Layouts, Usage};
use spirula_job::{Job, Reflection};
use spirula_spirv as spirv;

pub use self::arguments::{Argument, ArgumentScalar};
pub use self::constants::Constant;
pub use self::entry::EntryPoint;
use self::entry::obstacle;
pub use self::fit::Fit;
pub use self::layout::{Member, Struct};
pub use self::matrices::{Matrix, MultiplyAdd};
pub use self::offers::Offers;
pub use self::reading::capabilities;
use self::reading::{Reading, extensions};
pub use self::resources::{Access, Binding, Block};
pub use self::vulkan::{Vulkan, allows};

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

impl Info {
    /// Describes a module with the entry point and the constants that `job` chooses.
    pub fn of(spirv: &spirv::Module, job: &Job) -> Result<Self> {
        let entry = job.entry.as_ref().map(|entry| entry.value.as_str());
        let Reading { module: declared, stages, has_code, mut warnings } =
            Reading::of(spirv, entry)?;
        let choices = job.specialization(&Reflection::of_choices(&declared, entry)?)?;
        let module = declared.with_constants(&choices)?;
        let layouts = Layouts::new(&module.context.types);

        let (mut entry_points, mut roots) = (Vec::new(), Vec::new());
        let (is_opencl, mut addresses) = (has_code && module.is_opencl(), None);
        for ((stage, original), fixed) in
            stages.iter().zip(&declared.entry_points).zip(&module.entry_points)
        {
            if entry.is_some_and(|name| name != fixed.name) {
                continue;
            }
            let used = || Usage::of(&module, [fixed.function]).used;
            let mut entry_point = EntryPoint {
                name: fixed.name.clone(),
                stage: stage.to_string(),
                workgroup_size: fixed.workgroup_size.map(|sizes| sizes.map(|size| size.fixed())),
                workgroup_size_ids: constants::workgroup_size_ids(&declared.context, original),
                shared_bytes: has_code.then(|| module.context.shared_bytes(&layouts, used())),
                subgroup_size: None,
                arguments: None,
            };
            if is_opencl {
                match entry_point.add_arguments(&declared, &choices) {
                    Ok(access) => *addresses.get_or_insert_default() |= access,
                    Err(error) => warnings.push(format!("`{}` cannot be run: {error}", fixed.name)),
                }
            }
            entry_points.push(entry_point);
            if has_code {
                roots.push(fixed.function);
                warnings.extend(obstacle(&declared, &fixed.name, &choices));
            }
        }
        let spec_constants = constants::list(&declared.context, &choices);
        for id in choices.constants.keys() {
            if spec_constants.iter().all(|constant| constant.id != *id) {
                warnings.push(format!("the module has no specialization constant {id}"));
            }
        }

        let usage = has_code.then(|| Usage::of(&module, roots.iter().copied()));
        let mut names = layout::Names::new(&module.context, &layouts);
        Ok(Self {
            spirv_version: spirv.version().to_string(),
            generator: spirv.header().generator_name().filter(|_| spirv.header().generator != 0),
            entry_points,
            bindings: resources::bindings(&mut names, usage.as_ref()),
            push_constants: resources::push_constants(&mut names, usage.as_ref()),
            addresses: if is_opencl { addresses } else { usage.as_ref().map(Usage::of_addresses) }
                .into(),
            structs: names.into_structs(),
            spec_constants,
            matrices: matrices::types(&module.context),
            multiply_adds: matrices::multiply_adds(&module, roots.into_iter())?,
            vulkan: Vulkan::of(spirv),
            capabilities: capabilities(spirv).map(|capability| capability.to_string()).collect(),
            extensions: extensions(spirv).collect(),
            warnings,
        })
    }
}
