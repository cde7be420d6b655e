//! Rewrites the machine-learning extensions that a device lacks as plain SPIR-V.
//!
//! Matrices, cooperative vectors and tensors get the meaning that the CPU engines give them, from
//! [`spirula_ir::extensions`]. That leaves pointer casts, vectors of any length and small floats,
//! which the passes here then take away in turn. `docs/lowering.md` describes the results.

#![forbid(unsafe_code)]

mod constants;
mod declarations;
mod dot_products;
mod lacks;
mod long_vectors;
mod matrices;
mod pipeline;
mod pointers;
mod small_floats;
mod tensors;
mod tiles;

use std::fmt;

use spirula_base::{Error, Result};
use spirula_ir::expand::Target;
use spirula_ir::{Descriptor, Layouts, Module, Program, Specialization, extensions};
use spirula_runtime::profile::Shape;
use spirula_runtime::{Kernel, Profile};
use spirula_spirv::{self as spirv, ValidateOptions};

pub use self::constants::Fixed;
use self::lacks::Lacks;
use self::matrices::Plan;
pub use self::pipeline::LoweredPipeline;

/// What every built-in profile has, for a device that is not named.
const SHARED_BYTES: u32 = 32 << 10;

/// A kernel of one entry point, and what its host has to know.
pub struct Lowered {
    pub module: Module,
    pub changes: Vec<Change>,
    /// The specialization constants that had to be known, and so were fixed at their defaults.
    pub fixed: Vec<Fixed>,
    /// If given, the kernel is right only with full subgroups of this size.
    pub subgroup_size: Option<u32>,
    /// The binding of each tensor, and that of the new buffer with its dimensions.
    pub shapes: Vec<(Descriptor, Descriptor)>,
}

/// Something that was rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    SlicedMatrices,
    TiledMatrices(Shape),
    ArrayConversions,
    CooperativeVectors,
    Tensors,
    SmallFloats,
    LongVectors,
    DotProducts,
}

/// What [`lower`] would rewrite.
pub fn changes(
    kernel: &Kernel,
    choices: &Specialization,
    device: Option<&Profile>,
) -> Result<Vec<Change>> {
    changes_for(&kernel.module, choices, &Lacks::of(&kernel.flat_module()?, device))
}

fn changes_for(module: &Module, choices: &Specialization, lacks: &Lacks) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    if lacks.has_matrices() {
        let size = subgroup_size(choices, lacks.device);
        changes = Plan::of(&module.specialize(choices)?, lacks, size).changes();
    }
    changes.extend(lacks.changes());
    Ok(changes)
}

/// Lowers what `device` lacks, or without one all the extensions. The constants that `choices`
/// gives are fixed in any case.
pub fn lower(
    kernel: &Kernel,
    choices: &Specialization,
    device: Option<&Profile>,
) -> Result<Lowered> {
    let (source, subgroup_size) = (&kernel.module, subgroup_size(choices, device));
    Program::check_subgroup_size(subgroup_size)?;
    extensions::demands::check(source, source.entry_point(choices.entry.as_deref())?.function)?;
    let lacks = Lacks::of(&kernel.flat_module()?, device);
    let changes = changes_for(source, choices, &lacks)?;
    let (mut module, fixed) = constants::fix(source, choices, &changes, &lacks)?;
    if changes.is_empty() {
        return Ok(Lowered { module, changes, fixed, subgroup_size: None, shapes: Vec::new() });
    }

    let plan = Plan::of(&module, &lacks, subgroup_size);
    let target = Target {
        // Only matrices need it, and then it is fixed.
        workgroup_size: module.entry_points[0].fixed_size(),
        subgroup_size,
        spare_shared_bytes: Some(spare_shared_bytes(&module, device) / plan.sliced_scopes().max(1)),
        ..Target::default()
    };
    let kept = lacks.kept(&module.context, plan.native_types());
    module = extensions::lower(module, target, &choices.assignment, &kept)?;
    module.check_limits()?;
    let shapes = tensors::bind_shapes(&mut module, &source.context);
    if changes.iter().any(|change| matches!(change, Change::TiledMatrices(_))) {
        let plan = Plan::of(&module, &lacks, subgroup_size);
        tiles::lower(&mut module, &plan)?;
    }
    pointers::resolve_casts(&mut module)?;
    if lacks.integer_dot_products() {
        dot_products::lower(&mut module)?;
    }
    let splits_vectors = changes.iter().any(|change| change.makes_long_vectors());
    if splits_vectors {
        long_vectors::expand_mixing(&mut module)?;
    }
    small_floats::lower(&mut module, &lacks.formats(splits_vectors))?;
    if splits_vectors {
        long_vectors::lower(&mut module)?;
    }
    spirula_passes::shrink(&mut module);
    declarations::revise(&mut module, &lacks);
    let subgroup_size = plan.slices_subgroups().then_some(subgroup_size);
    Ok(Lowered { module: module.pruned()?, changes, fixed, subgroup_size, shapes })
}

fn subgroup_size(choices: &Specialization, device: Option<&Profile>) -> u32 {
    let size = choices.subgroup_size.or(device.map(|it| it.subgroup_size));
    size.unwrap_or(Program::DEFAULT_SUBGROUP_SIZE)
}

fn spare_shared_bytes(module: &Module, device: Option<&Profile>) -> u32 {
    let limit = device.and_then(|it| it.limits.max_compute_shared_memory_size);
    let context = &module.context;
    let used = context.shared_bytes(&Layouts::new(&context.types), context.globals.ids());
    u64::from(limit.unwrap_or(SHARED_BYTES)).saturating_sub(used) as u32
}

impl Lowered {
    /// Fixes the constants that give any size too, for a target where types cannot depend on one.
    pub fn fix_sizes(&mut self) -> Result<()> {
        let sizes = constants::sizes(&self.module, true);
        if sizes.is_empty() && self.changes.is_empty() {
            return Ok(());
        }
        let (module, fixed) =
            constants::fix_items(&self.module, &Specialization::default(), sizes)?;
        self.module = module;
        self.fixed.extend(fixed);
        self.fixed.sort_by_key(|fixed| fixed.id);
        Ok(())
    }

    /// The module as SPIR-V, which is validated, since a driver may crash on any that is not valid.
    pub fn spirv(&self) -> Result<spirv::Module> {
        let spirv = self.module.export()?;
        spirv.validate(&ValidateOptions::lenient_vulkan()).map_err(|finding| {
            Error::unsupported("this kernel cannot be lowered to SPIR-V that is valid for Vulkan")
                .with_note(finding.error.message())
                .at(self.module.file())
        })?;
        Ok(spirv)
    }
}

impl Change {
    /// Whether it is done to long vectors, or by way of them.
    fn makes_long_vectors(self) -> bool {
        !matches!(self, Self::TiledMatrices(_) | Self::SmallFloats | Self::DotProducts)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SlicedMatrices => "cooperative matrices into slices",
            Self::TiledMatrices(shape) => {
                return write!(f, "cooperative matrices into {shape} tiles");
            }
            Self::ArrayConversions => "Qualcomm's conversions",
            Self::CooperativeVectors => "cooperative vectors",
            Self::Tensors => "tensors",
            Self::SmallFloats => "small floats",
            Self::LongVectors => "long vectors",
            Self::DotProducts => "dot products",
        })
    }
}
