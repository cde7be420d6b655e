//! What the CPU engines run: one entry point with every choice made.

mod measure;
mod support;

use std::ops::RangeInclusive;

use spirula_base::{Error, Result};
use spirula_spirv::MemoryModel;

use crate::expand::Target;
use crate::expand::controls::FloatControls;
use crate::extensions::Kept;
use crate::{
    AssignmentRule, Context, Function, FunctionId, Instruction, Module, Size, Specialization,
    expand, extensions, invocations_in, limits, marks,
};

/// A verified module with one entry point, in which
/// - every size is fixed, no constant is symbolic, and nothing is opaque;
/// - every operation is a primitive;
/// - every function and global is reached from the entry point;
/// - every limit is kept.
#[derive(Clone, Debug)]
pub struct Program {
    pub module: Module,
    pub entry: FunctionId,
    pub workgroup_size: [u32; 3],
    /// A power of two from 4 to 128. Invocations fill subgroups in order of their local index.
    pub subgroup_size: u32,
}

/// About the most primitives for one scalar of an operation. A small kernel is not measured again.
const LONGEST_EXPANSION: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    AnyEngine,
    LockStep,
    Checking { is_traced: bool },
}

impl Program {
    pub const DEFAULT_SUBGROUP_SIZE: u32 = 32;
    pub const SUBGROUP_SIZES: RangeInclusive<u32> = 4..=128;

    pub fn check_subgroup_size(size: u32) -> Result<()> {
        if !size.is_power_of_two() || !Self::SUBGROUP_SIZES.contains(&size) {
            return Err(Error::usage(format!(
                "the subgroup size must be a power of two from 4 to 128, not {size}"
            )));
        }
        Ok(())
    }

    /// Prepares a verified module to run, or says why the CPU engines cannot run it.
    pub fn new(module: &Module, choices: &Specialization) -> Result<Self> {
        Self::made_for(Purpose::AnyEngine, module, choices)
    }

    /// As [`Self::new`], for an engine that runs a whole workgroup in lock step.
    pub fn for_lock_step(module: &Module, choices: &Specialization) -> Result<Self> {
        Self::made_for(Purpose::LockStep, module, choices)
    }

    /// As [`Self::for_lock_step`], with [marks](crate::marks).
    pub fn for_checking(
        module: &Module,
        choices: &Specialization,
        is_traced: bool,
    ) -> Result<Self> {
        // Marks trust the operands of the extensions, which only their lowering verifies.
        Self::for_lock_step(module, choices)?;
        Self::made_for(Purpose::Checking { is_traced }, module, choices)
    }

    fn made_for(purpose: Purpose, module: &Module, choices: &Specialization) -> Result<Self> {
        if module.is_opencl() {
            return Err(Error::usage("an OpenCL kernel has to be lowered first").at(module.file()));
        }
        let subgroup_size = choices.subgroup_size.unwrap_or(Self::DEFAULT_SUBGROUP_SIZE);
        Self::check_subgroup_size(subgroup_size)?;
        let entry = module
            .entry_point(choices.entry.as_deref())
            .map_err(|error| error.at(module.file()))?;
        extensions::demands::check(module, entry.function)?;
        let specialized = module.specialize(choices)?;
        Self::prepare(purpose, specialized, subgroup_size, &choices.assignment)
            .map_err(|error| error.at(module.file()))
    }

    fn prepare(
        purpose: Purpose,
        mut module: Module,
        subgroup_size: u32,
        assignment: &[AssignmentRule],
    ) -> Result<Self> {
        let entry = &module.entry_points[0];
        let Some([Size::Fixed(x), Size::Fixed(y), Size::Fixed(z)]) = entry.workgroup_size else {
            return Err(Error::invalid(format!("`{}` has no workgroup size", entry.name))
                .with_help("declare LocalSize, LocalSizeId or a WorkgroupSize constant"));
        };
        let workgroup_size = [x, y, z];
        limits::INVOCATIONS.check(invocations_in(workgroup_size)).map_err(|error| {
            error.with_note(format!("the workgroup size of `{}` is {x} x {y} x {z}", entry.name))
        })?;
        let (is_checked, modes) =
            (matches!(purpose, Purpose::Checking { .. }), entry.modes.clone());
        let is_from_opencl = module.memory_model == MemoryModel::OpenCL;
        let target = || Target {
            workgroup_size,
            subgroup_size,
            controls: FloatControls::of(&modes),
            is_in_lock_step: purpose != Purpose::AnyEngine,
            is_checked,
            spare_shared_bytes: None,
            is_from_opencl,
        };
        if let Purpose::Checking { is_traced: true } = purpose {
            marks::show_values(&mut module);
        }
        if is_checked {
            marks::state_rules(&mut module, &target())?;
        }
        let mut module = extensions::lower(module, target(), assignment, &Kept::default())?;
        let (entry, facts) = (module.entry_points[0].clone(), module.verified()?);
        support::check(&module, &facts)?;
        let size = match is_checked {
            true => marks::watch_floats(&mut module, &target()).map(|()| 0)?,
            false => measure::check(&module, &facts)?,
        };
        expand::to_primitives(&mut module, &entry, workgroup_size, subgroup_size)?;
        if size > limits::INSTRUCTIONS.most / LONGEST_EXPANSION {
            module.check_limits()?;
        }
        Ok(Self { module, entry: entry.function, workgroup_size, subgroup_size })
    }

    /// The invocations in one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

/// Checks each instruction of a function, and gives the first error its place.
pub(crate) fn try_each(
    context: &Context,
    function: &Function,
    check: impl Fn(&Instruction) -> Result<()>,
) -> Result<()> {
    let mut result = Ok(());
    function.body.walk(&mut |instruction| {
        if result.is_ok() {
            result =
                check(instruction).map_err(|error| context.locate(error, instruction.location));
        }
    });
    result
}
