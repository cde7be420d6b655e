//! Runs a job: its kernel, compiled, on its buffers.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use spirula_info::Fit;
use spirula_job::{Loaded, Reflection};
use spirula_runtime::{Dispatch, Pipeline};

use crate::{Compiler, Control, Engine, Error, Kernel, Profile, Report, Result};

/// A job file: one dispatch of a kernel, with its data and the results that are expected.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) facts: spirula_job::Job,
    pub(crate) reflection: Arc<Reflection>,
    pub(crate) kernel: Kernel,
    pub(crate) reading_time: Duration,
}

/// A job that is compiled and in memory.
pub(crate) struct Prepared {
    pub pipeline: Box<dyn Pipeline>,
    pub loaded: Loaded,
    /// From reading the kernel to the last of code generation, apart from reading the arrays.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub compile_time: Duration,
}

impl Job {
    /// Reads a job file and its kernel. The arrays are read each time that it runs.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let facts = spirula_job::Job::read(path.as_ref()).map_err(Error)?;
        Self::with_kernel(facts, Compiler::for_kernels()).map_err(Error)
    }

    /// Makes the CPU engines imitate a device. A subgroup size in the job file comes before its own.
    #[must_use]
    pub fn profile(mut self, profile: &Profile) -> Self {
        self.facts.profile = Some(profile.0.clone());
        self
    }

    /// Runs the job, and compares the buffers with what is expected of them.
    ///
    /// A mismatch is no error: see [`Report::passed`].
    pub fn run(&self, engine: &Engine) -> Result<Report> {
        self.run_with(engine, &Control::new())
    }

    /// As [`Self::run`], under a control that can watch and stop the dispatch.
    pub fn run_with(&self, engine: &Engine, control: &Control) -> Result<Report> {
        let run = || {
            let Prepared { pipeline, mut loaded, .. } = self.prepare(engine)?;
            self.dispatch(&*pipeline, &mut loaded, control)?;
            Report::new(loaded)
        };
        run().map_err(Error)
    }

    /// The compiler's own macros override the job's.
    pub(crate) fn with_kernel(
        mut facts: spirula_job::Job,
        mut compiler: Compiler,
    ) -> spirula_base::Result<Self> {
        let path = facts.kernel.as_ref().ok_or_else(|| {
            let error = spirula_base::Error::usage("this job names no kernel").at(facts.place());
            error.with_help("add a line such as kernel = \"kernel.spv\" at the top")
        })?;
        compiler.defines.splice(..0, facts.defines.iter().cloned());
        let start = Instant::now();
        let kernel = Kernel::load_with(&path.value, &compiler)
            .map_err(|error| path.origin.locate(error.0))?;
        let reading_time = start.elapsed();
        let reflection = kernel.deeply(|module| facts.reflect(module))?.into();
        facts.other_inputs.extend(kernel.source_files());
        Ok(Self { facts, reflection, kernel, reading_time })
    }

    /// The same job, whose reports quote the instructions of a binary.
    pub(crate) fn with_instruction_text(&self) -> Self {
        let kernel = (*self.kernel.0).clone().with_instruction_text();
        Self { kernel: Kernel(kernel.into()), ..self.clone() }
    }

    pub(crate) fn prepare(&self, engine: &Engine) -> spirula_base::Result<Prepared> {
        let specialization = self.facts.specialization(&self.reflection)?;
        let start = Instant::now();
        let pipeline = engine.pipeline(&self.kernel, &specialization);
        let pipeline = pipeline.map_err(|error| error.at(self.facts.place()))?;
        let mut compile_time = self.reading_time + start.elapsed();
        let mut loaded = self.facts.load(&self.reflection)?;
        let start = Instant::now();
        pipeline.prepare(&loaded.dispatch()?).map_err(|error| self.explain(error))?;
        compile_time += start.elapsed();
        Ok(Prepared { pipeline, loaded, compile_time })
    }

    /// What the job's profile lacks, and which of its limits the job passes.
    pub(crate) fn fit(&self, dispatch: &Dispatch) -> spirula_base::Result<Fit> {
        let profile = self.facts.profile.as_deref();
        let profile = profile.unwrap_or_else(|| spirula_runtime::Profile::everything());
        let mut choices = self.facts.specialization(&self.reflection)?;
        choices.subgroup_size = self.facts.subgroup_size.as_ref().map(|size| size.value);
        self.kernel.deeply(|_| Fit::of(&self.kernel.0, &choices, dispatch, profile))
    }

    /// Whether its kernel has a cooperative matrix, so that a profile's assignment may matter.
    #[cfg(feature = "cli")]
    pub(crate) fn has_matrices(&self) -> bool {
        use spirula_spirv::Opcode;
        let opcodes = [Opcode::TypeCooperativeMatrixKHR, Opcode::TypeCooperativeMatrixNV];
        let mut types = self.kernel.0.module.context.types.iter();
        types.any(
            |(_, ty)| matches!(ty, spirula_ir::Type::Opaque(it) if opcodes.contains(&it.opcode)),
        )
    }

    pub(crate) fn dispatch(
        &self,
        pipeline: &dyn Pipeline,
        loaded: &mut Loaded,
        control: &Control,
    ) -> spirula_base::Result<spirula_runtime::Timing> {
        control.0.check()?;
        pipeline.run(&loaded.dispatch()?, &control.0).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: spirula_base::Error) -> spirula_base::Error {
        self.facts.explain(&self.reflection, error)
    }
}
