//! Runs what `spirula compile -O` and `glslc -O` make of the same kernels on lavapipe.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::TempDir;

use crate::corpus::tool;
use crate::files::{files, read};
use crate::runner::{Job, Runner, VULKAN, build_spirula, output};

/// Check and time the GLSL jobs of a folder on lavapipe, compiled with -O by spirula and by glslc
#[derive(clap::Args)]
pub struct Args {
    /// A folder of NAME/job.toml or NAME.toml
    dir: PathBuf,
    /// Timed dispatches in each round
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// How often the two take turns. The best round of each counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Use this program, instead of building one
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let runner =
        Runner { spirula: args.spirula.clone().map_or_else(build_spirula, Ok)?, threads: Some(1) };
    println!("| Job | spirula -O (CPU ms) | glslc -O (CPU ms) | Ratio | Results |");
    println!("|---|--:|--:|--:|---|");
    let mut failures = 0;
    for job in Runner::jobs(&args.dir)? {
        let facts = spirula_job::Job::read(&job.file)?;
        let Some(source) = facts.kernel.map(|kernel| kernel.value) else { continue };
        if source.extension().is_some_and(|extension| extension == "comp")
            && let Err(error) = compare(&runner, &job, &source, &facts.defines, &args)
        {
            eprintln!("{}: {error:#}", job.name);
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} jobs failed");
    Ok(())
}

fn compare(
    runner: &Runner,
    job: &Job,
    source: &Path,
    defines: &[(String, String)],
    args: &Args,
) -> Result<()> {
    let mut spirula = Command::new(&runner.spirula);
    spirula.arg("compile");
    let folders = [TempDir::new()?, TempDir::new()?];
    let module = |folder: &TempDir| folder.path().join("kernel.spv").display().to_string();
    for (mut compiler, folder) in [spirula, tool("glslc")?].into_iter().zip(&folders) {
        compiler.args(defines.iter().map(|(name, body)| format!("-D{name}={body}")));
        output(compiler.args(["--target-env=vulkan1.3", "-O", "-o", &module(folder)]).arg(source))?;
    }
    let mut best = [f64::INFINITY; 2];
    for _ in 0..args.rounds {
        for ((best, folder), name) in best.iter_mut().zip(&folders).zip(["spirula", "glslc"]) {
            let flags = [
                format!("--kernel={}", module(folder)),
                format!("--out={}", folder.path().display()),
                format!("--repeat={}", args.repeat),
            ];
            let measured = runner.run(job, VULKAN, &flags)?.map_err(|stop| anyhow!("{stop}"));
            *best = best.min(measured.with_context(|| format!("with {name}'s module"))?.cpu_ms);
        }
    }
    let results = |folder: &TempDir| -> Result<Vec<_>> {
        files(folder.path(), "npy")?.iter().map(|path| read(path)).collect()
    };
    let is_same = results(&folders[0])? == results(&folders[1])?;
    let ([ours, theirs], verdict) = (best, if is_same { "the same bytes" } else { "other bytes" });
    println!("| `{}` | {ours:.1} | {theirs:.1} | {:.2} | {verdict} |", job.name, ours / theirs);
    Ok(())
}
