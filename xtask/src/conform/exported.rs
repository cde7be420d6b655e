//! The reference workloads, once their kernels have been imported and exported, against NumPy.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use spirula_base::ErrorKind;
use spirula_interp::Interpreter;
use spirula_ir::{Module, Program};
use spirula_job::{Job, Reflection};
use spirula_runtime::{Control, Engine, Kernel};
use tempfile::TempDir;

use super::Report;
use crate::corpus::{Corpus, Sample};
use crate::files::read_kernel;
use crate::peers;
use crate::runner::output;

pub(super) fn check(report: &mut Report, _: &[Sample], corpus: &Corpus) -> Result<()> {
    let (folder, engine) = (TempDir::new()?, Interpreter::new(None)?);
    let mut python = Command::new(peers::python()?);
    python.arg(corpus.reference().join("../peer/make_cases.py")).arg(folder.path());
    output(python.args(["--size", "small", "--subgroup-size", "32"]))?;
    let mut cases = Vec::new();
    for entry in folder.path().read_dir()? {
        let path = entry?.path();
        let job = Job::read(&path.join("job.toml"))?;
        let module =
            read_kernel(&job.kernel.as_ref().context("a job has no kernel")?.value, &job.defines)?
                .module;
        let name = path.file_name().unwrap_or_default().display().to_string();
        match Program::new(&module, &job.specialization(&Reflection::of(&module, None)?)?) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                println!("    left out: {name}: {}", error.message());
            }
            _ => cases.push((name, job, module)),
        }
    }
    let named = cases.iter().map(|(name, job, module)| (name.as_str(), (job, module)));
    report.count("workloads give their results after an export", named, |&(job, module)| {
        let module = Module::import(&module.export()?)?;
        let reflection = Reflection::of(&module, None)?;
        let pipeline =
            engine.compile(&Kernel { module, spirv: None }, &job.specialization(&reflection)?)?;
        let mut loaded = job.load(&reflection)?;
        pipeline.run(&loaded.dispatch()?, &Control::default())?;
        for buffer in &loaded.buffers {
            let mismatches = buffer.compare()?.map_or(0, |comparison| comparison.mismatches);
            ensure!(mismatches == 0, "{mismatches} elements differ");
        }
        Ok(())
    });
    Ok(())
}
