//! Runs a job file on the stand-in and on the interpreter.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use spirula_interp::Interpreter;
use spirula_ir::Specialization;
use spirula_job::{Divergence, Job, Loaded, Reflection};
use spirula_msl::SIMD_WIDTH;
use spirula_runtime::{Control, Engine, Kernel};

use crate::files::read_kernel;

pub struct Runnable {
    job: Job,
    reflection: Reflection,
    pub kernel: Kernel,
    pub choices: Specialization,
}

impl Runnable {
    /// Gives `None` for a job that is no shader's, or asks for other subgroups than Metal's.
    pub fn read(file: &Path) -> Result<Option<Self>> {
        let job = Job::read(file)?;
        if job.subgroup_size.as_ref().is_some_and(|it| it.value != SIMD_WIDTH)
            || !job.arguments.is_empty()
        {
            return Ok(None);
        }
        let kernel =
            read_kernel(&job.kernel.as_ref().context("no kernel is named")?.value, &job.defines)?;
        let reflection =
            Reflection::of(&kernel.module, job.entry.as_ref().map(|it| it.value.as_str()))?;
        let choices =
            Specialization { subgroup_size: Some(SIMD_WIDTH), ..job.specialization(&reflection)? };
        Ok(Some(Self { job, reflection, kernel, choices }))
    }

    /// The results have to be as the job expects, and as the interpreter's.
    pub fn check(&self, engine: &dyn Engine) -> Result<()> {
        let (found, reference) = (self.run(engine)?, self.run(&Interpreter::new(None)?)?);
        for buffer in &found.buffers {
            let mismatches = buffer.compare()?.map_or(0, |it| it.mismatches);
            ensure!(mismatches == 0, "{mismatches} elements of {buffer} are not as expected");
        }
        match Divergence::find(&self.job.load(&self.reflection)?, &reference, &found)?.first() {
            Some(divergence) => bail!("{divergence}"),
            None => Ok(()),
        }
    }

    fn run(&self, engine: &dyn Engine) -> Result<Loaded> {
        let mut loaded = self.job.load(&self.reflection)?;
        engine
            .compile(&self.kernel, &self.choices)?
            .run(&loaded.dispatch()?, &Control::default())?;
        Ok(loaded)
    }
}
