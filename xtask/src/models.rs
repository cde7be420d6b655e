//! Checks the machine-learning extensions against NumPy, ml_dtypes, lavapipe and Arm's emulation
//! layer. Each suite is a script in `xtask/models`, which writes jobs into its working folder.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use serde_json::json;
use tempfile::TempDir;

use crate::llama::source;
use crate::peers::{self, LAVAPIPE_SUBGROUP_SIZE, TOOLS};
use crate::runner::{Job, LOWERED, Runner, VULKAN, build_spirula, output};

pub const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/models");
const SUITES: [&str; 6] = ["small_floats", "matrices", "tensors", "mul_mm", "flash_attn", "layers"];
const LLAMA_SUITES: [&str; 3] = ["mul_mm", "flash_attn", "layers"];

/// Check the machine-learning extensions, and llama.cpp's shaders that use them, against models and peers
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = SUITES, default_values = SUITES)]
    suites: Vec<String>,
    /// Take only the variants of llama.cpp's shaders whose names contain this
    #[arg(long, value_name = "NAME", default_value = "")]
    only: String,
    /// Run only this many jobs of each of llama.cpp's suites, chosen by the seed [default: all]
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Compile llama.cpp's shaders with glslc
    #[arg(long)]
    glslc: bool,
    /// The engines to check. `lowered` is `spirula check` on what `spirula lower` makes of a job
    #[arg(long, value_delimiter = ',', default_value = "draft,tuned,llvm,interp,vulkan,lowered")]
    engines: Vec<String>,
    /// Keep the jobs in this new folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Use this program, instead of building one
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let spirula = args.spirula.clone().map_or_else(build_spirula, Ok)?.canonicalize()?;
    let (runner, python, temporary) =
        (Runner { spirula, threads: None }, python()?, TempDir::new()?);
    let (mut rows, mut unsupported, mut failures) = (Vec::new(), BTreeSet::new(), 0);
    for suite in &args.suites {
        let folder = args.keep.as_deref().unwrap_or(temporary.path()).join(suite);
        write_jobs(&args, &python, suite, &folder)?;
        let mut jobs = Runner::jobs(&folder)?;
        let mut cells = vec![jobs.len().to_string()];
        let is_llama = LLAMA_SUITES.contains(&suite.as_str());
        if let Some(count) = args.sample.filter(|_| is_llama) {
            jobs.shuffle(&mut SmallRng::seed_from_u64(args.seed));
            jobs.truncate(count.get());
        }
        for engine in &args.engines {
            eprintln!("checking {suite} on {engine}");
            let (mut passed, mut runs) = (0, 0);
            for job in &jobs {
                // lavapipe gets the subgroup barriers in llama.cpp's shaders wrong.
                if engine == VULKAN && (is_llama || !suits_lavapipe(job)?) {
                    continue;
                }
                runs += 1;
                let outcome = match engine.as_str() {
                    LOWERED => runner.check_lowered(job)?,
                    _ => runner.run(job, engine, &[])?.map(drop),
                };
                match outcome {
                    Ok(()) => passed += 1,
                    Err(stop) if stop.unsupported && engine == VULKAN => {
                        unsupported.insert(format!("- `{}`: {stop}", job.name));
                    }
                    Err(stop) => {
                        failures += 1;
                        eprintln!("{}: {stop}", job.name);
                    }
                }
            }
            cells.push(if runs == 0 { String::new() } else { format!("{passed} of {runs}") });
        }
        rows.push(format!("| `{suite}` | {} |", cells.join(" | ")));
    }
    let engines = &args.engines;
    println!(
        "| Suite | Jobs | {} |\n|---|--:|{}",
        engines.join(" | "),
        "--:|".repeat(engines.len())
    );
    rows.iter().chain([&String::new()]).chain(&unsupported).for_each(|line| println!("{line}"));
    ensure!(failures == 0, "{failures} runs failed");
    Ok(())
}

/// A Python with the scripts' packages, which are installed in the cache folder.
pub fn python() -> Result<PathBuf> {
    let folder = peers::cache()?.join("models");
    let python = folder.join("bin/python");
    if !python.exists() {
        output(Command::new(peers::python()?).args(["-m", "venv"]).arg(folder))?;
    }
    let mut pip = Command::new(&python);
    output(pip.args(["-m", "pip", "install", "-r", "requirements.txt"]).current_dir(SCRIPTS))?;
    Ok(python)
}

fn write_jobs(args: &Args, python: &Path, suite: &str, folder: &Path) -> Result<()> {
    eprintln!("writing the jobs of {suite}");
    fs::create_dir_all(folder)?;
    let (tools, mut script) = (TOOLS.folder()?.join("bin"), Command::new(python));
    script.arg("-B").arg(format!("{SCRIPTS}/{suite}.py")).current_dir(folder);
    if LLAMA_SUITES.contains(&suite) {
        let glslc = args.glslc.then(|| tools.join("glslc"));
        let variants = source::variants()?.into_iter().filter(|it| it.name.contains(&args.only));
        let list = variants.map(|it| {
            json!({ "name": it.name, "source": it.source, "arguments": it.arguments, "glslc": glslc })
        });
        fs::write(folder.join("variants.json"), serde_json::to_string(&Vec::from_iter(list))?)?;
        script.arg("variants.json");
    } else {
        script.arg(tools.join("glslang"));
    }
    peers::use_lavapipe(&mut script, None)?;
    output(&mut script).map(drop)
}

/// It is not given the jobs that ask for other subgroups than its own.
fn suits_lavapipe(job: &Job) -> Result<bool> {
    let keys: toml::Table = fs::read_to_string(&job.file)?.parse()?;
    Ok(keys
        .get("subgroup_size")
        .is_none_or(|size| size.as_integer() == Some(LAVAPIPE_SUBGROUP_SIZE.into())))
}
