//! The fast engine: invocations become SIMD lanes, and workgroups spread over threads.
//!
//! A kernel is flattened into one function of scalars, specialised on its dispatch (`variant`),
//! analysed (`analysis`), translated (`vectorize`) into a small vector IR (`vector`), and handed
//! to a code generator: `cranelift`, or `llvm`, which is loaded at run time. It starts as a draft, and
//! gets better code if it runs for long (`tiers`).

mod abi;
mod analysis;
mod batch;
mod cache;
mod compile;
mod cranelift;
mod generator;
mod launch;
mod llvm;
mod log;
mod pipeline;
mod target;
mod tiers;
mod variant;
mod vector;
mod vectorize;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use spirula_base::Result;
use spirula_base::stack::on_deep_stack;
use spirula_ir::Specialization;
use spirula_runtime::{Engine, Kernel, Pipeline, Workers};

pub use generator::{Codegen, Generator};
pub use target::Target;

use crate::cache::Cache;
use crate::compile::Flattened;
use crate::pipeline::JitPipeline;
use crate::tiers::Background;

pub struct Jit {
    target: Target,
    cache: Cache,
    shared: Arc<Shared>,
}

/// What an engine's pipelines keep of it.
struct Shared {
    codegen: Codegen,
    workers: Workers,
    background: Background,
}

impl Jit {
    /// With the target and the generator that the environment chooses.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Self::with(Target::chosen()?, Codegen::chosen()?, threads)
    }

    /// Fails as `Unsupported`, with the remedy, if it is to use only LLVM and cannot.
    ///
    /// # Panics
    ///
    /// If `target` is not one of [`Target::available`].
    pub fn with(target: Target, codegen: Codegen, threads: Option<NonZeroUsize>) -> Result<Self> {
        assert!(Target::available().contains(&target), "this machine cannot run {target:?}");
        llvm::exit::prepare_thread();
        codegen.first().load()?;
        let shared =
            Shared { codegen, workers: Workers::new(threads)?, background: Background::default() };
        Ok(Self { target, cache: Cache::chosen(), shared: Arc::new(shared) })
    }

    /// Where machine code is kept, unless the cache is off.
    pub fn cache_folder() -> Option<PathBuf> {
        Cache::chosen().folder
    }

    /// A run of dispatches starts each sooner if it is on one of these.
    pub fn workers(&self) -> &Workers {
        &self.shared.workers
    }

    /// Engines that between them have every generator and every target that runs here, or why one cannot start.
    pub fn each_kind(
        threads: Option<NonZeroUsize>,
    ) -> impl Iterator<Item = (String, Result<Self>)> {
        let generators = |target| match target {
            Target::Neon => &[Generator::Draft, Generator::Cranelift, Generator::Llvm][..],
            Target::Sse4 => &[Generator::Draft],
            Target::Avx2 => &[Generator::Cranelift, Generator::Llvm],
            _ => &[Generator::Llvm],
        };
        Target::available().into_iter().flat_map(move |target| {
            generators(target).iter().map(move |&generator| {
                (
                    format!("{generator} for {target:?}"),
                    Self::with(target, Codegen::Only(generator), threads),
                )
            })
        })
    }
}

impl Engine for Jit {
    fn name(&self) -> &'static str {
        "jit"
    }

    fn compile(
        &self,
        kernel: &Kernel,
        specialization: &Specialization,
    ) -> Result<Box<dyn Pipeline>> {
        let flatten =
            || Flattened::new(&kernel.module, specialization, self.target, self.cache.clone());
        Ok(Box::new(JitPipeline::new(on_deep_stack(flatten)?, self.shared.clone())))
    }
}
