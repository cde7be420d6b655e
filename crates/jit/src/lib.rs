//! The fast engine: invocations become SIMD lanes, and workgroups spread over threads.
//!
//! A kernel is flattened into one function of scalars, specialised on its dispatch (`variant`),
//! analysed (`analysis`), translated (`vectorize`) into a small vector IR (`vector`), and handed
//! to a code generator (`llvm`). Only the last knows of LLVM, which is loaded at run time.

mod abi;
mod analysis;
mod compile;
mod llvm;
mod pipeline;
mod target;
mod variant;
mod vector;
mod vectorize;

use std::num::NonZeroUsize;
use std::sync::Arc;

use spirula_base::Result;
use spirula_ir::{Program, Specialization};
use spirula_runtime::{Engine, Kernel, Pipeline, Workers};

pub use target::Target;

use crate::compile::Flattened;
use crate::llvm::{Llvm, WarmUp};
use crate::pipeline::JitPipeline;

pub struct Jit {
    llvm: &'static Llvm,
    target: Target,
    workers: Arc<Workers>,
    _warm_up: WarmUp,
}

impl Jit {
    /// Fails as `Unsupported`, with the remedy, if there is no libLLVM or the processor is too old.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Self::for_target(Target::chosen()?, threads)
    }

    /// # Panics
    ///
    /// If `target` is not one of [`Target::available`].
    pub fn for_target(target: Target, threads: Option<NonZeroUsize>) -> Result<Self> {
        assert!(Target::available().contains(&target), "this machine cannot run {target:?}");
        let (llvm, workers) = (Llvm::shared()?, Arc::new(Workers::new(threads)?));
        Ok(Self { llvm, target, workers, _warm_up: WarmUp::start(llvm, target) })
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
        let flatten = || Flattened::new(Program::new(&kernel.module, specialization)?, self.target);
        Ok(Box::new(JitPipeline::new(
            self.workers.install(flatten)?,
            self.llvm,
            self.workers.clone(),
        )))
    }
}
