//! Entry points: their sizes, their arguments, and what keeps them from being dispatched.

use serde::Serialize;
use spirula_base::{ErrorKind, Result};
use spirula_ir::{Layouts, Module, Specialization, Usage};
use spirula_opencl::Lowered;

use crate::arguments::{self, Argument};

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
    /// That which an OpenCL kernel requires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subgroup_size: Option<u32>,
    /// Those of an OpenCL kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<Argument>>,
}

impl EntryPoint {
    /// Gives what the kernel does through pointers that it finds in memory.
    pub(crate) fn add_arguments(
        &mut self,
        module: &Module,
        choices: &Specialization,
    ) -> Result<spirula_ir::Access> {
        let choices = Specialization { entry: Some(self.name.clone()), ..choices.clone() };
        let lowered = Lowered::with_any_sizes(module, &choices)?;
        let module = &lowered.kernel.module;
        let (usage, context) =
            (Usage::of(module, [module.entry_points[0].function]), &module.context);
        self.arguments = Some(arguments::list(&lowered, &usage));
        self.subgroup_size = lowered.signature.subgroup_size;
        self.shared_bytes =
            Some(context.shared_bytes(&Layouts::new(&context.types), context.globals.ids()));
        Ok(usage.of_addresses())
    }
}

/// Why no device could dispatch an entry point with these constants.
pub(crate) fn obstacle(module: &Module, entry: &str, choices: &Specialization) -> Option<String> {
    let choices = Specialization { entry: Some(entry.into()), ..choices.clone() };
    let error = module.specialize(&choices).err().filter(|it| it.kind() == ErrorKind::Invalid)?;
    Some(format!("`{entry}` cannot be dispatched with these constants: {error}"))
}
