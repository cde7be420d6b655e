//! The built-in code generator. It is quick, but has only 128-bit registers, so a vector is several.

mod conversions;
mod lanewise;
mod memory;
mod registers;
mod statements;
mod variables;

use std::mem::ManuallyDrop;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module};
use spirula_base::{Error, Result};

use crate::abi::Entry;
use crate::cache::{Cache, Key};
use crate::target::Target;
use crate::vector::Code;

const CODE_ALIGNMENT: u64 = 64;
/// In instructions. The optimiser shares constants, and the allocator is slow with a value that has thousands of uses.
const MOST_OPTIMIZED: usize = 16_000;
/// In instructions times the registers of a batch's value. Past this, its time grows much faster than the code.
const MOST_ALLOCATED_WELL: usize = 250_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    Quick,
    /// With the better register allocator.
    Plain,
    /// And the optimiser.
    Thorough,
}

impl Effort {
    fn most_for(code: &Code, instructions: usize) -> Self {
        let lanes =
            code.variables.values().map(|ty| ty.lanes).fold(Target::FEWEST_LANES, usize::max);
        match instructions {
            _ if instructions * lanes / 4 > MOST_ALLOCATED_WELL => Self::Quick,
            ..=MOST_OPTIMIZED => Self::Thorough,
            _ => Self::Plain,
        }
    }

    /// The optimiser finds little to fold. It pays by computing each register of a long vector just before its use.
    fn settings(self) -> [(&'static str, &'static str); 6] {
        let level = if self == Self::Thorough { "speed" } else { "none" };
        let allocator = if self == Self::Quick { "single_pass" } else { "backtracking" };
        [
            ("opt_level", level),
            ("regalloc_algorithm", allocator),
            ("enable_verifier", "false"),
            ("unwind_info", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ]
    }
}

/// Executable code, freed when this is dropped.
pub struct Machine {
    module: ManuallyDrop<JITModule>,
    entry: Entry,
}

// SAFETY: the module is touched only when this is dropped, and the code is immutable.
unsafe impl Sync for Machine {}

type Failure = Box<dyn std::error::Error>;

/// Also gives whether the cache had it.
pub fn compile(
    code: &Code,
    name: &str,
    target: Target,
    effort: Effort,
    cache: &Cache,
) -> Result<(Machine, bool)> {
    generate(code, name, target, effort, cache).map_err(|problem| {
        Error::system(format!("Cranelift failed: {problem}")).with_help("try `--engine interp`")
    })
}

fn generate(
    code: &Code,
    name: &str,
    target: Target,
    effort: Effort,
    cache: &Cache,
) -> Result<(Machine, bool), Failure> {
    let convention = isa(target, effort)?.default_call_conv();
    let translated = |effort| statements::translate(code, target, effort, convention);
    let quick = translated(Effort::Quick);
    let effort = effort.min(Effort::most_for(code, quick.dfg.num_insts()));
    let function = if effort == Effort::Quick { quick } else { translated(effort) };
    let mut builder =
        JITBuilder::with_isa(isa(target, effort)?, cranelift_module::default_libcall_names());
    builder.symbols([("fmaf", fused_f32 as *const u8), ("fma", fused_f64 as *const u8)]);
    let mut module = JITModule::new(builder);
    let mut context = cranelift_codegen::Context::for_function(function);
    let id = module.declare_function(name, Linkage::Local, &context.func.signature)?;
    let key =
        cache.key(&(cranelift_codegen::VERSION, effort.settings(), target, &context.func.stencil));
    let cached = cache.get(key);
    match &cached {
        Some(bytes) => module.define_function_bytes(id, CODE_ALIGNMENT, bytes, &[])?,
        None => {
            module.define_function(id, &mut context)?;
            store(&context, key, cache);
        }
    }
    module.finalize_definitions()?;
    // SAFETY: `translate` gave the function the signature of `Entry`, and the cache is trusted to hold
    // what was made of the same function.
    let entry =
        unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
    Ok((Machine { module: ManuallyDrop::new(module), entry }, cached.is_some()))
}

/// Code that calls a function of this process is of no use to another.
fn store(context: &cranelift_codegen::Context, key: Option<Key>, cache: &Cache) {
    if let Some(compiled) = context.compiled_code().filter(|it| it.buffer.relocs().is_empty()) {
        cache.put(key, compiled.code_buffer());
    }
}

fn isa(target: Target, effort: Effort) -> Result<OwnedTargetIsa, Failure> {
    let (mut isa, mut shared) =
        (cranelift_native::builder_with_options(false)?, settings::builder());
    effort.settings().iter().try_for_each(|(name, value)| shared.set(name, value))?;
    match target {
        Target::Neon => {}
        Target::Sse4 => isa.enable("nehalem")?,
        _ => isa.enable("haswell")?,
    }
    Ok(isa.finish(settings::Flags::new(shared))?)
}

/// For a processor without the instruction.
extern "C" fn fused_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

extern "C" fn fused_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

impl Machine {
    pub fn entry(&self) -> Entry {
        self.entry
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the module is taken only here, and whoever runs the code borrows this value.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() };
    }
}
