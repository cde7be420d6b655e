//! Tries `spirula check` on a folder of correct jobs: what it costs, and whether it misses a barrier.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::runner::{Ended, Job, Runner, VULKAN, measure};

/// Check each job of a folder, and compare the cost with a plain run on lavapipe
#[derive(clap::Args)]
pub struct Args {
    /// A folder of NAME/job.toml or NAME.toml
    dir: PathBuf,
    /// Instead, delete each barrier of each kernel in turn, and count the races that are reported
    #[arg(long)]
    barriers: bool,
    /// How often the two take turns. The best round of each counts
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Threads for each of the two [default: one for each core]
    #[arg(long)]
    threads: Option<u32>,
}

struct Check {
    findings: Vec<Value>,
    /// Of the whole process, which also reads the arrays and compares them.
    milliseconds: f64,
    peak_bytes: u64,
}

pub fn run(args: Args) -> Result<()> {
    let (runner, jobs) = (Runner::new(args.threads)?, Runner::jobs(&args.dir)?);
    if args.barriers {
        println!(
            "| Job | Barriers | Deletions that give a race | Lines of the others |\n|---|--:|--:|---|"
        );
        return jobs.iter().try_for_each(|job| delete_barriers(&runner, job));
    }
    println!(
        "| Job | check (ms) | lavapipe (ms) | Ratio | Peak memory (MB) | Buffers (MB) | Warnings |"
    );
    println!("|---|{}", "--:|".repeat(6));
    jobs.iter().try_for_each(|job| compare(&runner, job, args.rounds))
}

fn check(runner: &Runner, job: &Job, kernel: Option<&Path>) -> Result<Check> {
    let mut command = Command::new(&runner.spirula);
    command.arg("check").arg(&job.file).arg("--json");
    command.args(runner.threads.map(|threads| format!("--threads={threads}")));
    command.args(kernel.into_iter().flat_map(|kernel| ["--kernel".as_ref(), kernel]));
    let Ended { status, stdout, stderr, wall_time, peak_bytes, .. } = measure(&mut command)?;
    let report: Value = serde_json::from_str(&stdout)
        .with_context(|| format!("{}: {status}: {stderr}", job.name))?;
    let milliseconds = wall_time.as_secs_f64() * 1e3;
    let findings =
        report["findings"].as_array().with_context(|| format!("{}: {report}", job.name))?;
    Ok(Check { findings: findings.clone(), milliseconds, peak_bytes })
}

fn compare(runner: &Runner, job: &Job, rounds: u32) -> Result<()> {
    let (mut ours, mut theirs, mut rest) = (f64::MAX, f64::MAX, String::new());
    for _ in 0..rounds {
        let Check { findings, milliseconds, peak_bytes } = check(runner, job, None)?;
        let error = findings.iter().find(|finding| finding["severity"] == "error");
        ensure!(error.is_none(), "{}: {error:?}", job.name);
        let plain = runner
            .run(job, VULKAN, &["--repeat=5".into()])?
            .map_err(|stop| anyhow!("{}: {stop}", job.name))?;
        (ours, theirs) = (ours.min(milliseconds), theirs.min(plain.median_ms));
        let [peak, buffers] = [peak_bytes, plain.buffer_bytes].map(|bytes| bytes as f64 / 1e6);
        rest = format!("{peak:.0} | {buffers:.0} | {}", findings.len());
    }
    println!("| `{}` | {ours:.0} | {theirs:.1} | {:.1} | {rest} |", job.name, ours / theirs);
    Ok(())
}

fn delete_barriers(runner: &Runner, job: &Job) -> Result<()> {
    let keys: toml::Table = fs::read_to_string(&job.file)?.parse()?;
    let name = keys.get("kernel").and_then(toml::Value::as_str).context("the job has no kernel")?;
    let (source, folder) = (fs::read_to_string(job.file.with_file_name(name))?, TempDir::new()?);
    let glsl =
        source.match_indices("barrier();").map(|(start, call)| start..start + call.len() - 1);
    let assembly = source
        .match_indices("OpControlBarrier")
        .filter_map(|(start, _)| Some(start..start + source[start..].find('\n')?));
    let (barriers, mut others): (Vec<_>, _) = (glsl.chain(assembly).collect(), Vec::new());
    for barrier in &barriers {
        let (before, copy) = (
            &source[..barrier.start],
            folder.path().join(Path::new(name).file_name().unwrap_or_default()),
        );
        fs::write(&copy, before.to_owned() + &source[barrier.end..])?;
        let findings = check(runner, job, Some(&copy))?.findings;
        if !findings.iter().any(|it| it["kind"] == "race" && it["severity"] == "error") {
            others.push((before.matches('\n').count() + 1).to_string());
        }
    }
    if !barriers.is_empty() {
        println!(
            "| `{}` | {} | {} | {} |",
            job.name,
            barriers.len(),
            barriers.len() - others.len(),
            others.join(", ")
        );
    }
    Ok(())
}
