//! The validator: the rules of SPIR-V, of its extensions and of Vulkan, for compute modules.
//!
//! It stops at the first broken rule, so each step relies on those before it:
//!
//! 1. [`outline`] checks the order of the module, and finds its functions and blocks.
//! 2. [`availability`] and [`ids`] check that all that is used is declared first.
//! 3. [`constants`], [`decorations`] and [`types`] build the tables of a [`Context`].
//! 4. [`rules`] checks each instruction by itself, with one file for each family.
//! 5. [`flow`] checks each function's graph, and [`entry_points`] what each entry point reaches.
//! 6. [`layout`] checks the offsets and strides of buffers.
//!
//! Nothing recurses, and the time is linear in the module. A rule that spirv-val does not enforce
//! goes through [`Context::advise`] and is only a warning, since drivers take such modules.

/// Fails with a formatted message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(fault!($($message)+));
        }
    };
}

/// As `ensure!`, for a rule that is only a warning.
macro_rules! advise {
    ($op:expr, $holds:expr, $($message:tt)+) => {
        if !$holds {
            $op.cx.advise($op.instruction, Err(fault!($($message)+)));
        }
    };
}

macro_rules! fault {
    ($($message:tt)+) => { $crate::validate::Fault::new(format_args!($($message)+)) };
}

/// Whether a value is one of some constants of a type: `is!(class, StorageClass: Input | Output)`.
macro_rules! is {
    ($value:expr, $type:ident: $($name:ident)|+) => { matches!($value, $($crate::$type::$name)|+) };
}

mod availability;
mod constants;
mod context;
mod debug_source;
mod decorations;
mod dominators;
mod entry_points;
mod finding;
mod flow;
mod ids;
mod layout;
mod op;
mod options;
mod outline;
mod rules;
mod stages;
mod structure;
mod types;
mod want;

use std::collections::BTreeMap;

use spirula_base::ErrorKind;

use self::context::Context;
pub use self::finding::Finding;
use self::finding::{At, Check, Fault};
pub use self::options::{BlockLayout, Client, Environment, Limits, ValidateOptions};
use self::outline::Outline;
use crate::Module;

/// What there is to say about a valid module.
#[derive(Clone, Debug, Default)]
pub struct Validation {
    /// Rules that the module breaks although drivers and spirv-val take it.
    pub warnings: Vec<Finding>,
    /// The rules that apply to the module and were not checked, each as a phrase.
    pub unchecked: Vec<String>,
}

impl Module {
    /// Checks the module, and gives the first rule that it breaks. Specialization constants may
    /// have any value.
    pub fn validate(&self, options: &ValidateOptions) -> Result<Validation, Box<Finding>> {
        check(self, options, None).map_err(|fault| Box::new(fault.finding(self)))
    }

    /// Checks the module as a pipeline would have it. `constants` holds bits by `SpecId`, and the
    /// other specialization constants have their defaults.
    pub fn validate_specialized(
        &self,
        options: &ValidateOptions,
        constants: &BTreeMap<u32, u64>,
    ) -> Result<Validation, Box<Finding>> {
        check(self, options, Some(constants)).map_err(|fault| Box::new(fault.finding(self)))
    }
}

fn check(
    module: &Module,
    options: &ValidateOptions,
    specialization: Option<&BTreeMap<u32, u64>>,
) -> Check<Validation> {
    let outline = Outline::of(module, options)?;
    let mut availability = availability::Availability::new(module, &outline, options);
    let mut ids = ids::Ids::new(module, &outline);
    for instruction in module.instructions() {
        availability.check(instruction).and_then(|()| ids.check(instruction)).at(instruction)?;
    }
    let cx = Context::new(module, options, outline, specialization)?;
    rules::check(&cx)
        .and_then(|()| cx.outline.functions.iter().try_for_each(|it| flow::check(&cx, it)))
        .and_then(|()| entry_points::check(&cx))
        .and_then(|()| layout::check(&cx))
        .map_err(|fault| cx.explain(fault))?;
    Ok(cx.into_validation())
}

/// The error for a module that would take more than linear time.
fn too_tangled(limit: std::fmt::Arguments) -> Fault {
    fault!("the module is past the validator's limit of {limit}").of_kind(ErrorKind::Unsupported)
}
