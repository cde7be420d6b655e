//! Rewrites a module until each instruction has one plain spelling in Metal.
//!
//! From the [layout](layout) on it is no longer valid IR, and only the printer may read it.

mod atomics;
mod constants;
mod expansions;
mod fences;
pub mod layout;
mod lengths;
mod matrices;
mod printing;
mod simd;
mod variables;

use spirula_base::Result;
use spirula_ir::Module;
use spirula_ir::expand::controls::FloatControls;
use spirula_ir::expand::{Site, Target};

pub use self::fences::{Coherence, FenceScope, fenced_memories};
use crate::{Host, SIMD_WIDTH};

/// What the printer has to know of memory, and the passes leave no trace of.
pub struct Memory {
    pub coherence: Coherence,
    pub has_shared_blocks: bool,
    /// Whether something may be written as one type and read as another, which C++ assumes it is not.
    pub is_retyped: bool,
}

pub fn prepare(module: &mut Module, host: &mut Host, warnings: &mut Vec<String>) -> Result<Memory> {
    let target = &Target {
        workgroup_size: host.threadgroup_size,
        subgroup_size: SIMD_WIDTH,
        controls: FloatControls::of(&module.entry_points[0].modes),
        ..Target::portable()
    };
    let has_shared_blocks = layout::has_shared_blocks(&module.context);
    let is_retyped = has_shared_blocks
        || host.addresses.written
        || host.bindings.iter().any(|it| it.access.written && it.globals.len() > 1);
    let memory = Memory { coherence: fences::coherence(module), has_shared_blocks, is_retyped };
    variables::share_tables(module);
    variables::initialize(module, target)?;
    constants::compute_in_functions(module);
    matrices::spell_by_element(module)?;
    warnings.extend(printing::leave_out(module));
    expansions::expand(module, target)?;
    simd::complete(module)?;
    atomics::complete(module)?;
    fences::merge_into_barriers(module);
    lengths::take_from_host(module, host)?;
    host.check_indices()?;
    layout::spell_out(module)?;
    module.functions.values_mut().for_each(spirula_passes::dissolve_scopes);
    spirula_passes::shrink(module);
    Ok(memory)
}

/// Puts what `emit` emits at the start of the entry point.
fn prepend(module: &mut Module, target: &Target, emit: impl FnOnce(Site)) -> Result<()> {
    let function = &mut module.functions[module.entry_points[0].function];
    spirula_passes::rewrite::prepend(&mut module.context, function, target, |site| {
        emit(site);
        Ok(())
    })
}
