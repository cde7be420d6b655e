//! Checks the reference workloads against their NumPy models, on every engine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::peers::{self, LAVAPIPE_SUBGROUP_SIZE};
use crate::runner::{Job, Runner, VULKAN, output};

/// Generate the reference workloads, and check each on every engine
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds make_cases.py
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// How many seeds of the small cases to check
    #[arg(long, default_value_t = 10)]
    seeds: u32,
    /// Leave out the cases of benchmark size
    #[arg(long)]
    small: bool,
    /// The engines to check
    #[arg(long, value_delimiter = ',', default_value = "draft,tuned,llvm,interp,vulkan")]
    engines: Vec<String>,
}

const CPU_SUBGROUP_SIZES: [u32; 4] = [4, LAVAPIPE_SUBGROUP_SIZE, 32, 128];
/// Its dispatch depends on the subgroup size.
const SIZED_WORKLOAD: &str = "q8_gemv_cls";

struct Checker {
    args: Args,
    runner: Runner,
    /// For each workload and engine, how many runs passed and how many there were.
    counts: BTreeMap<String, BTreeMap<String, (u32, u32)>>,
    unsupported: BTreeSet<String>,
    failures: u32,
}

pub fn run(args: Args) -> Result<()> {
    let small = (1..=args.seeds).map(|seed| ("small", seed));
    let mut sets = small.chain((!args.small).then_some(("bench", 0)));
    let (counts, unsupported) = Default::default();
    let mut checker =
        Checker { args, runner: Runner::new(None)?, counts, unsupported, failures: 0 };
    sets.try_for_each(|(size, seed)| checker.check_set(size, seed))?;
    checker.print_table();
    ensure!(checker.failures == 0, "{} runs failed", checker.failures);
    Ok(())
}

impl Checker {
    fn check_set(&mut self, size: &str, seed: u32) -> Result<()> {
        eprintln!("checking the {size} cases of seed {seed}");
        let folder = TempDir::new()?;
        self.generate(folder.path(), size, seed, &[])?;
        let jobs = Runner::jobs(folder.path())?;
        for subgroup_size in CPU_SUBGROUP_SIZES {
            let flags = ["--only", SIZED_WORKLOAD, "--subgroup-size", &subgroup_size.to_string()];
            self.generate(folder.path(), size, seed, &flags)?;
            jobs.iter().try_for_each(|job| self.check(job, subgroup_size))?;
        }
        Ok(())
    }

    fn generate(&self, folder: &Path, size: &str, seed: u32, flags: &[&str]) -> Result<()> {
        let mut python = Command::new(peers::python()?);
        python.arg(self.args.peer.join("make_cases.py")).arg(folder);
        output(python.args(["--size", size, "--seed", &seed.to_string()]).args(flags)).map(drop)
    }

    fn check(&mut self, job: &Job, subgroup_size: u32) -> Result<()> {
        let flags = ["--subgroup-size".into(), subgroup_size.to_string()];
        for engine in &self.args.engines {
            if engine == VULKAN && subgroup_size != LAVAPIPE_SUBGROUP_SIZE {
                continue;
            }
            let row = self.counts.entry(job.name.clone()).or_default();
            let (passed, runs) = row.entry(engine.clone()).or_default();
            *runs += 1;
            match self.runner.run(job, engine, &flags)? {
                Ok(_) => *passed += 1,
                Err(stop) if stop.unsupported => {
                    self.unsupported.insert(format!("- `{}`: {stop}", job.name));
                }
                Err(stop) => {
                    self.failures += 1;
                    eprintln!("{} with subgroups of {subgroup_size}: {stop}", job.name);
                }
            }
        }
        Ok(())
    }

    fn print_table(&self) {
        let engines = &self.args.engines;
        println!("| Workload | {} |\n|---|{}", engines.join(" | "), "--:|".repeat(engines.len()));
        for (name, row) in &self.counts {
            let cells = engines.iter().map(|engine| row[engine]);
            let cells: Vec<_> = cells.map(|(passed, runs)| format!("{passed} of {runs}")).collect();
            println!("| `{name}` | {} |", cells.join(" | "));
        }
        println!();
        self.unsupported.iter().for_each(|note| println!("{note}"));
    }
}
