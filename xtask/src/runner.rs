//! Runs programs, and above all job files through a release build of `spirula run`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use wait4::Wait4;

use crate::corpus::tool;
use crate::peers;

/// What `--engine` calls a Vulkan device. Here that is always lavapipe.
pub const VULKAN: &str = "vulkan";
pub const LOWERED: &str = "lowered";
/// These stand for the JIT with only that code.
const CODES: [&str; 3] = ["draft", "tuned", "llvm"];
const TIMEOUT_SECONDS: &str = "600";

pub struct Runner {
    pub spirula: PathBuf,
    pub threads: Option<u32>,
}

pub struct Job {
    pub name: String,
    pub file: PathBuf,
}

/// Why a job did not pass.
pub struct Stop {
    pub unsupported: bool,
    engine: String,
    reason: String,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Measured {
    pub compile_ms: f64,
    pub median_ms: f64,
    pub cpu_ms: f64,
    pub buffer_bytes: u64,
    #[serde(skip)]
    pub peak_bytes: u64,
}

/// What a process said, and what it cost.
pub struct Ended {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub wall_time: Duration,
    pub cpu_time: Duration,
    pub peak_bytes: u64,
}

impl Runner {
    /// Builds spirula. Every engine then gets this many threads, or one for each core.
    pub fn new(threads: Option<u32>) -> Result<Self> {
        Ok(Self { spirula: build_spirula()?, threads })
    }

    /// The jobs in a folder, by name: each `NAME.toml` and `NAME/job.toml`.
    pub fn jobs(folder: &Path) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for entry in
            folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?
        {
            let path = entry?.path();
            let (name, file) = match path.is_dir() {
                true => (path.file_name(), path.join("job.toml")),
                false => (path.file_stem(), path.clone()),
            };
            if file.extension().is_some_and(|it| it == "toml") && file.is_file() {
                let name = name.unwrap_or_default().to_string_lossy().into_owned();
                jobs.push(Job { name, file });
            }
        }
        ensure!(!jobs.is_empty(), "{} holds no NAME.toml or NAME/job.toml", folder.display());
        jobs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(jobs)
    }

    pub fn run(&self, job: &Job, engine: &str, flags: &[String]) -> Result<Result<Measured, Stop>> {
        let mut command = Command::new(&self.spirula);
        let is_code = CODES.contains(&engine);
        let kind = if is_code { "jit" } else { engine };
        command.arg("run").arg(&job.file).args(["--json", "--engine", kind]).args(flags);
        command.envs(is_code.then_some(("SPIRULA_CODEGEN", engine)));
        command.args(["--timeout", TIMEOUT_SECONDS]).env("SPIRULA_CACHE", "off");
        if engine == VULKAN {
            peers::use_lavapipe(&mut command, self.threads)?;
        } else if let Some(threads) = self.threads {
            command.args(["--threads", &threads.to_string()]);
        }
        let Ended { status, stdout, stderr, peak_bytes, .. } = measure(&mut command)?;
        let report: serde_json::Value = serde_json::from_str(&stdout).unwrap_or_default();
        if status.success() {
            ensure!(report["engine"] == kind, "{engine} did not start: {}", stderr.trim());
            let measured = serde_json::from_str(&stdout)?;
            return Ok(Ok(Measured { peak_bytes, ..measured }));
        }
        let unsupported = report["error"]["kind"] == "unsupported";
        let reason = match report["error"]["message"].as_str() {
            Some(message) => message.into(),
            None => format!("{status}: {}", (stderr + &stdout).trim()),
        };
        Ok(Err(Stop { unsupported, engine: engine.into(), reason }))
    }

    /// Lowers a job, which must then be valid, give its results, and have only the original's errors.
    pub fn check_lowered(&self, job: &Job) -> Result<Result<(), Stop>> {
        let folder = tempfile::tempdir()?;
        let errors = |job: &Path| -> Result<BTreeSet<String>> {
            let done = Command::new(&self.spirula).arg("check").arg(job).arg("--json").output()?;
            let report: serde_json::Value = serde_json::from_slice(&done.stdout)?;
            let findings = report["findings"].as_array().with_context(|| report.to_string())?;
            let errors = findings.iter().filter(|it| it["severity"] == "error");
            Ok(errors.map(|it| format!("{} at line {}", it["kind"], it["line"])).collect())
        };
        let attempt = || {
            let mut lower = Command::new(&self.spirula);
            output(lower.arg("lower").arg(&job.file).arg("-o").arg(folder.path()))?;
            let flags = ["--target-env", "vulkan1.3", "--scalar-block-layout"];
            output(tool("spirv-val")?.args(flags).arg(folder.path().join("kernel.spv")))?;
            let found = errors(folder.path())?;
            ensure!(found.is_empty() || found.is_subset(&errors(&job.file)?), "{found:?}");
            Ok(())
        };
        let stop = |error: anyhow::Error| Stop {
            unsupported: false,
            engine: LOWERED.into(),
            reason: format!("{error:#}"),
        };
        Ok(attempt().map_err(stop))
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = if self.unsupported { "not supported" } else { "FAILED" };
        write!(f, "{verdict} on {}: {}", self.engine, self.reason)
    }
}

/// Builds the program for release, and says where it is.
pub fn build_spirula() -> Result<PathBuf> {
    build(&[])
}

/// The same, with the driver beside it.
pub fn build_driver() -> Result<PathBuf> {
    build(&["--package", "spirula-driver"])
}

fn build(more: &[&str]) -> Result<PathBuf> {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--release", "--package", "spirula"]).args(more);
    executable(&mut build)
}

/// Runs a `cargo build` of one program in this workspace.
pub fn executable(build: &mut Command) -> Result<PathBuf> {
    build.arg("--message-format=json-render-diagnostics").current_dir(env!("CARGO_MANIFEST_DIR"));
    let messages = output(build)?;
    serde_json::Deserializer::from_slice(&messages)
        .into_iter::<serde_json::Value>()
        .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
        .context("cargo built no program")
}

/// The standard output of a command that has to succeed.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let done = command.output().with_context(|| format!("cannot run {program}"))?;
    let said = || {
        String::from_utf8_lossy(if done.stderr.is_empty() { &done.stdout } else { &done.stderr })
    };
    ensure!(done.status.success(), "{program} failed:\n{}", said());
    Ok(done.stdout)
}

/// Runs a command, which may fail.
pub fn measure(command: &mut Command) -> Result<Ended> {
    let program = command.get_program().to_string_lossy().into_owned();
    // With pipes, a child would stop once they are full, since nothing reads while we wait.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let ended = command.spawn().with_context(|| format!("cannot run {program}"))?.wait4()?;
    Ok(Ended {
        status: ended.status,
        wall_time: start.elapsed(),
        cpu_time: ended.rusage.utime + ended.rusage.stime,
        peak_bytes: ended.rusage.maxrss,
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
    })
}

fn contents(mut file: File) -> Result<String> {
    file.rewind()?;
    Ok(io::read_to_string(file)?)
}
