//! Tests `spirula msl` without Apple's compiler: its output is compiled as C++ and run.

mod clang;
mod engine;
mod harness;
mod jobs;
mod llama;
mod speed;
mod spirv_cross;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use spirula_amber::Script;
use spirula_base::ErrorKind;
use spirula_ir::{Module, Specialization};
use spirula_msl::{BindingMode, SIMD_WIDTH};
use spirula_runtime::Control;
use tempfile::TempDir;

use self::clang::Clang;
use self::engine::{Metal, Writer, translate_lazily};
use self::jobs::Runnable;
use crate::conform::Report;
use crate::corpus::{Corpus, Sample};
use crate::files::read_kernel;
use crate::peers;
use crate::runner::{Runner, build_spirula, output};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
const JOBS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/metal/jobs");
const LEAST_TRANSLATED: f64 = 0.95;
/// It has a real fault, which the sanitizer finds.
const OUT_OF_BOUNDS_SCRIPT: &str = "/uint_umulextended.amber";
const MODES: [(&str, BindingMode); 2] = [
    ("discrete buffers", BindingMode::Discrete),
    ("argument buffers", BindingMode::ArgumentBuffers),
];

/// Compile and run the Metal that spirula writes, against a stand-in for Metal's header
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum, default_values = ["workloads", "examples", "jobs", "corpus"])]
    parts: Vec<Part>,
    #[command(flatten)]
    corpus: Corpus,
    /// For `jobs`: a folder of them
    #[arg(long, value_name = "DIR", default_value = JOBS, hide_default_value = true)]
    jobs: Vec<PathBuf>,
    /// Take only the cases whose names contain this
    #[arg(long, value_name = "NAME", default_value = "")]
    only: String,
    /// Chooses the workloads' data, and the variants of llama.cpp's shaders
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A Python with NumPy [default: the one beside lavapipe]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// For `speed`: use this program, instead of building one
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Run the reference workloads, also as spirv-cross translates them
    Workloads,
    /// Run the examples
    Examples,
    /// Run the jobs in xtask/metal/jobs, or in other folders
    Jobs,
    /// Run Khronos's Amber scripts
    Amber,
    /// Compile SPIRV-Cross's test inputs
    Corpus,
    /// Compile a variant of each of llama.cpp's shaders
    Llama,
    /// Time the translation against spirv-cross's
    Speed,
}

struct Tester {
    args: Args,
    clang: Arc<Clang>,
    report: Report,
}

/// The engine for random kernels.
pub fn engine() -> Result<Metal> {
    Ok(Metal {
        clang: Arc::new(Clang::new()?),
        writer: Writer::Spirula(BindingMode::ArgumentBuffers),
    })
}

pub fn run(args: Args) -> Result<()> {
    let mut tester = Tester { args, clang: Arc::new(Clang::new()?), report: Report::default() };
    tester.args.parts.clone().into_iter().try_for_each(|part| tester.test(part))?;
    tester.report.finish()
}

impl Tester {
    fn test(&mut self, part: Part) -> Result<()> {
        match part {
            Part::Workloads => self.workloads(),
            Part::Examples => {
                self.run_jobs("examples", &self.read_jobs(EXAMPLES.as_ref())?, &MODES)
            }
            Part::Jobs => self
                .args
                .jobs
                .clone()
                .iter()
                .try_for_each(|folder| self.run_jobs("jobs", &self.read_jobs(folder)?, &MODES)),
            Part::Amber => self.amber(),
            Part::Corpus => self.compile("SPIRV-Cross's inputs", &self.core_inputs()?, |_, _| {
                Specialization::default()
            }),
            Part::Llama => self.compile(
                "llama.cpp's shaders",
                &llama::binaries(self.args.seed)?,
                llama::realistic_constants,
            ),
            Part::Speed => {
                let sets = [
                    ("SPIRV-Cross's inputs", self.core_inputs()?),
                    ("llama.cpp's shaders", llama::binaries(self.args.seed)?),
                ];
                let sets = sets
                    .each_ref()
                    .map(|(name, set)| (*name, set.iter().map(|it| it.1.as_path()).collect()));
                speed::compare(&self.args.spirula.clone().map_or_else(build_spirula, Ok)?, &sets)
            }
        }
    }

    fn engine(&self, writer: Writer) -> Metal {
        Metal { clang: self.clang.clone(), writer }
    }

    fn read_jobs(&self, folder: &Path) -> Result<Vec<(String, Runnable)>> {
        let jobs =
            Runner::jobs(folder)?.into_iter().filter(|job| job.name.contains(&self.args.only));
        jobs.filter_map(|job| Runnable::read(&job.file).map(|it| Some((job.name, it?))).transpose())
            .collect()
    }

    fn run_jobs(
        &mut self,
        what: &str,
        jobs: &[(String, Runnable)],
        modes: &[(&str, BindingMode)],
    ) -> Result<()> {
        for &(name, mode) in modes {
            let engine = self.engine(Writer::Spirula(mode));
            self.report.count(
                &format!("{what} give their results with {name}"),
                named(jobs),
                |job| job.check(&engine),
            );
        }
        Ok(())
    }

    fn workloads(&mut self) -> Result<()> {
        let (folder, python) =
            (TempDir::new()?, self.args.python.clone().map_or_else(peers::python, Ok)?);
        let mut generate = Command::new(python);
        generate
            .arg("-B")
            .arg(self.args.corpus.reference().join("../peer/make_cases.py"))
            .arg(folder.path());
        generate.args(["--size", "small", "--seed", &self.args.seed.to_string()]);
        output(generate.args(["--subgroup-size", &SIMD_WIDTH.to_string()]))?;
        let jobs = self.read_jobs(folder.path())?;
        self.run_jobs("workloads", &jobs, &MODES)?;

        let engine = self.engine(Writer::SpirvCross);
        let taken =
            named(&jobs).filter(|(_, job)| spirv_cross::write(&job.kernel, &job.choices).is_ok());
        self.report.count(
            "of those that spirv-cross translates do so as its Metal",
            taken,
            |job| job.check(&engine),
        );
        Ok(())
    }

    fn amber(&mut self) -> Result<()> {
        let (engine, scripts) = (
            self.engine(Writer::Spirula(BindingMode::Discrete)),
            self.args.corpus.indexed("amber")?,
        );
        let core =
            scripts.into_iter().filter(|(_, _, row)| row.last().is_some_and(|it| it == "core"));
        let sound = core.filter(|(name, ..)| !name.ends_with(OUT_OF_BOUNDS_SCRIPT));
        let scripts: Vec<_> = sound.map(|(name, text, _)| (name, text)).collect();
        self.count_with_refusals("Amber scripts", "pass", &scripts, |_, text| {
            let script = Script::parse("script", &String::from_utf8_lossy(text))?;
            let outcome = script.prepare(&engine, None)?.run(&Control::default())?;
            outcome.failures.into_iter().next().map_or(Ok(()), |failure| Err(failure.into()))
        });
        Ok(())
    }

    fn core_inputs(&self) -> Result<Vec<(String, PathBuf)>> {
        let rows = self.args.corpus.indexed("spirv-cross")?;
        let is_core = |sample: &Sample| {
            rows.iter().any(|(name, _, row)| {
                *name == sample.name && row.last().is_some_and(|it| it == "core")
            })
        };
        Ok(self
            .args
            .corpus
            .samples()?
            .into_iter()
            .filter(is_core)
            .map(|it| (it.name, it.binary))
            .collect())
    }

    fn compile(
        &mut self,
        what: &str,
        binaries: &[(String, PathBuf)],
        choose: fn(&str, &Module) -> Specialization,
    ) -> Result<()> {
        let refused =
            self.count_with_refusals(what, "compile in both modes", binaries, |name, binary| {
                let kernel = read_kernel(binary, &[])?;
                MODES.iter().try_for_each(|&(_, mode)| {
                    let (translation, constants) =
                        translate_lazily(&kernel, &choose(name, &kernel.module), mode)?;
                    clang::check(&translation.source, &constants)
                })
            });
        ensure!(
            refused as f64 <= (1.0 - LEAST_TRANSLATED) * binaries.len() as f64,
            "{refused} of {what} are refused"
        );
        Ok(())
    }

    /// Gives how many were refused for what Metal lacks.
    fn count_with_refusals<T: Sync>(
        &mut self,
        what: &str,
        verb: &str,
        cases: &[(String, T)],
        check: impl Fn(&str, &T) -> Result<()> + Sync,
    ) -> usize {
        let refusals = Mutex::new(Vec::new());
        let chosen = named(cases)
            .filter(|(name, _)| name.contains(&self.args.only))
            .map(|case| (case.0, case));
        self.report.count(&format!("{what} {verb}, or are refused"), chosen, |(name, case)| {
            check(name, case).or_else(|error| {
                let refusal = error.downcast::<spirula_base::Error>()?;
                ensure!(
                    refusal.kind() == ErrorKind::Unsupported && refusal.message().contains("Metal"),
                    refusal
                );
                refusals
                    .lock()
                    .expect("no holder panics")
                    .push(format!("{name}: {}", refusal.message()));
                Ok(())
            })
        });
        let mut refusals = refusals.into_inner().expect("no holder panics");
        refusals.sort();
        refusals.iter().for_each(|refusal| println!("    refused {refusal}"));
        refusals.len()
    }
}

fn named<T>(cases: &[(String, T)]) -> impl Iterator<Item = (&str, &T)> {
    cases.iter().map(|(name, case)| (name.as_str(), case))
}
