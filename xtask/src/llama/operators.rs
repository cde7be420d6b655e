//! Runs llama.cpp's `test-backend-ops` on the driver, and ports the pipelines that it makes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;
use spirula_exec::Pipeline;
use tempfile::TempDir;

use super::build::{Built, Compiler};
use crate::runner::{build_driver, output};

const PROGRAM: &str = "test-backend-ops";
/// So many stay under the limit on one argument.
const CASES_AT_ONCE: usize = 300;
const SHARE_TO_PORT: f64 = 0.95;

/// Run llama.cpp's operator tests on the driver, from a cold cache
#[derive(clap::Args)]
pub struct Args {
    /// What compiles the shaders
    #[arg(long, default_value = "spirula")]
    compiler: Compiler,
    #[arg(long, default_value = "default")]
    profile: String,
    /// Only these operators, as in MUL_MAT,ADD
    #[arg(long, value_name = "NAMES")]
    only: Option<String>,
    /// Only every Nth of the supported cases
    #[arg(long, value_name = "N")]
    every: Option<std::num::NonZeroUsize>,
    /// Also put each pipeline through `spirula lower` and `spirula msl`
    #[arg(long)]
    port: bool,
    /// Use this program and the driver beside it, instead of building them
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Report {
    pipelines: Vec<Pipeline>,
}

struct Suite<'a> {
    args: &'a Args,
    spirula: PathBuf,
    built: Built,
    folder: &'a Path,
}

pub fn run(args: Args) -> Result<()> {
    let (spirula, folder) =
        (args.spirula.clone().map_or_else(build_driver, Ok)?.canonicalize()?, TempDir::new()?);
    let built = Built::new(&spirula, args.compiler, PROGRAM)?;
    let suite = Suite { args: &args, spirula, built, folder: folder.path() };
    let (verdict, start) = (
        Regex::new(r"(?m)^(.*?  \w+\(.*\)): (?s:.*?)(?:\x1b\[1;3.m(OK|FAIL)|not supported)")?,
        Instant::now(),
    );
    let (mut passed, mut failed, mut pipelines) = (0, Vec::new(), Vec::new());
    for filter in suite.filters()? {
        let done = suite.command("test", filter.as_deref()).output()?;
        let text = String::from_utf8_lossy(&done.stdout);
        for found in verdict.captures_iter(&text) {
            match found.get(2).map(|it| it.as_str()) {
                Some("OK") => passed += 1,
                Some(_) => failed.push(found[1].trim().to_owned()),
                None => {}
            }
        }
        ensure!(
            text.contains("backends passed"),
            "{PROGRAM} ended early: {}",
            String::from_utf8_lossy(&done.stderr)
        );
        pipelines.extend(
            serde_json::from_slice::<Report>(&fs::read(folder.path().join("report.json"))?)?
                .pipelines,
        );
    }
    failed.iter().for_each(|case| println!("FAILED {case}"));
    let minutes = start.elapsed().as_secs_f64() / 60.0;
    println!(
        "{}: {passed} of {} supported cases pass, in {minutes:.1} minutes",
        args.profile,
        passed + failed.len()
    );
    ensure!(!pipelines.is_empty(), "nothing was dispatched");
    pipelines.sort_by(|a, b| a.compile_ms.total_cmp(&b.compile_ms));
    let [median, slowest] =
        [pipelines.len() / 2, pipelines.len() - 1].map(|at| pipelines[at].compile_ms);
    println!(
        "{} pipelines compiled, half within {median:.1} ms and all within {slowest:.0} ms",
        pipelines.len()
    );
    if args.port {
        port(&suite.spirula, &folder.path().join("modules"), &pipelines)?;
    }
    ensure!(failed.is_empty(), "{} cases failed", failed.len());
    Ok(())
}

impl Suite<'_> {
    fn command(&self, mode: &str, filter: Option<&str>) -> Command {
        let mut command = Command::new(&self.spirula);
        self.built
            .prepare(&mut command)
            .current_dir(self.folder)
            .env("SPIRULA_CACHE", self.folder.join("cache"));
        command.args([
            "exec",
            "--profile",
            &self.args.profile,
            "--modules",
            "modules",
            "--report",
            "report.json",
            "--",
        ]);
        command
            .arg(self.built.path(PROGRAM))
            .args([mode, "-b", "Vulkan0"])
            .args(filter.into_iter().flat_map(|it| ["-o", it]));
        command
    }

    /// One for each run of the program.
    fn filters(&self) -> Result<Vec<Option<String>>> {
        let Some(step) = self.args.every else { return Ok(vec![self.args.only.clone()]) };
        let table = String::from_utf8(output(
            self.command("support", self.args.only.as_deref()).args(["--output", "csv"]),
        )?)?;
        let supported =
            table.lines().filter_map(|row| match Vec::from_iter(row.split("\",\""))[..] {
                [_, operator, parameters, _, "1", ..] => Some(format!("{operator}({parameters})")),
                _ => None,
            });
        let cases = Vec::from_iter(supported.step_by(step.get()));
        Ok(cases.chunks(CASES_AT_ONCE).map(|cases| Some(cases.join(","))).collect())
    }
}

/// With each pipeline's own constants.
fn port(spirula: &Path, modules: &Path, pipelines: &[Pipeline]) -> Result<()> {
    let failures = pipelines.par_iter().filter_map(|pipeline| {
        let attempt =
            |tool: &str, flags: &[&str]| {
                let mut command = Command::new(spirula);
                command
                    .current_dir(modules)
                    .args([tool, &pipeline.module, "-o", "/dev/null"])
                    .args(flags);
                output(command.args(
                    pipeline.constants.iter().map(|(id, value)| format!("--spec={id}={value}")),
                ))
            };
        let lowered = attempt("lower", &["--subgroup-size", &pipeline.subgroup_size.to_string()]);
        let error = lowered.and_then(|_| attempt("msl", &[])).err()?;
        Some((error.to_string().lines().nth(1).unwrap_or_default().to_owned(), &pipeline.name))
    });
    let (failures, mut by_cause) = (failures.collect::<Vec<_>>(), BTreeMap::<_, Vec<_>>::new());
    failures.iter().for_each(|(cause, name)| by_cause.entry(cause).or_default().push(name));
    by_cause
        .iter()
        .for_each(|(cause, names)| println!("{} such as {}: {cause}", names.len(), names[0]));
    let ported = pipelines.len() - failures.len();
    println!("{ported} of {} go through `lower` and `msl`", pipelines.len());
    ensure!(
        ported as f64 >= SHARE_TO_PORT * pipelines.len() as f64,
        "that is less than {SHARE_TO_PORT} of them"
    );
    Ok(())
}
