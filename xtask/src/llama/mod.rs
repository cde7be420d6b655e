//! Compiles llama.cpp's shaders with its own command lines, validates and imports them, and times
//! that against glslc, process against process.

mod build;
pub mod model;
pub mod operators;
mod pipelines;
pub mod source;
pub mod startup;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::index;
use tempfile::TempDir;

use self::source::Variant;
use crate::corpus::tool;
use crate::runner::{build_spirula, measure, output};

const LEAST_SPEED_UP: f64 = 10.0;
const MOST_MEGABYTES: f64 = 100.0;

/// Compile, validate and import every variant of llama.cpp's shaders, and compare the cost with glslc's
#[derive(clap::Args)]
pub struct Args {
    /// Run glslc on only this many variants, chosen by the seed [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Take only the variants whose names contain this
    #[arg(long, value_name = "NAME", default_value = "")]
    only: String,
    /// Use this program, instead of building one
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

/// Of one compilation.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
    output_bytes: u64,
}

pub fn run(args: Args) -> Result<()> {
    let spirula = args.spirula.map_or_else(build_spirula, Ok)?.canonicalize()?;
    let (folder, mut variants) = (TempDir::new()?, source::variants()?);
    variants.retain(|variant| variant.name.contains(&args.only));
    ensure!(!variants.is_empty(), "no variant's name contains {}", args.only);
    let count = args.sample.map_or(variants.len(), |count| variants.len().min(count as usize));
    let sample =
        index::sample(&mut SmallRng::seed_from_u64(args.seed), variants.len(), count).into_vec();
    let (mut all, mut ours, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
    let mut imported = 0;
    for (index, variant) in variants.iter().enumerate() {
        let compiled = compile(Command::new(&spirula).arg("compile"), variant, folder.path());
        match compiled.and_then(|cost| validate(variant, folder.path()).map(|()| cost)) {
            Ok(cost) => all.push(cost),
            Err(error) => {
                println!("{}: {error:#}", variant.name);
                continue;
            }
        }
        if sample.contains(&index) {
            ours.extend(all.last());
            theirs.push(compile(&mut tool("glslc")?, variant, folder.path())?);
            match import(variant, folder.path()) {
                Ok(()) => imported += 1,
                Err(error) => println!("{}, from glslc: {error:#}", variant.name),
            }
        }
    }
    println!("{} of {} variants compile, pass spirv-val and import", all.len(), variants.len());
    println!("{imported} of {} of glslc's modules import\n", theirs.len());
    ensure!(!ours.is_empty(), "nothing is left to compare");
    println!(
        "| Compiler | Variants | CPU time (s) | Median (ms) | Slowest (ms) | Peak memory (MB) | Output (MB) |"
    );
    println!("|---|{}", "--:|".repeat(6));
    let speed_up = print_row("glslc", &mut theirs) / print_row("spirula", &mut ours);
    if ours.len() < all.len() {
        print_row("spirula", &mut all);
    }
    println!("\nOn the same variants, glslc takes {speed_up:.1} times the CPU time.");
    ensure!(all.len() == variants.len(), "{} variants failed", variants.len() - all.len());
    ensure!(imported == theirs.len(), "{} of glslc's modules failed", theirs.len() - imported);
    ensure!(speed_up >= LEAST_SPEED_UP, "that is less than {LEAST_SPEED_UP}");
    ensure!(peak_megabytes(&all) < MOST_MEGABYTES, "a variant took {MOST_MEGABYTES} MB or more");
    Ok(())
}

/// As in llama.cpp's build, anything on standard error is a failure.
fn compile(compiler: &mut Command, variant: &Variant, folder: &Path) -> Result<Cost> {
    let ended = measure(compiler.args(&variant.arguments).current_dir(folder))?;
    ensure!(
        ended.status.success() && ended.stderr.is_empty(),
        "{}\n{}",
        ended.status,
        ended.stderr
    );
    Ok(Cost {
        seconds: ended.cpu_time.as_secs_f64(),
        megabytes: ended.peak_bytes as f64 / 1e6,
        output_bytes: folder.join(module(variant)).metadata()?.len(),
    })
}

fn validate(variant: &Variant, folder: &Path) -> Result<()> {
    let environment = variant.values("--target-env=").next().context("there is no target")?;
    let mut validator = tool("spirv-val")?;
    validator.args(["--scalar-block-layout", "--target-env", environment]);
    output(validator.arg(folder.join(module(variant))))?;
    import(variant, folder)
}

/// Importing includes the IR's verifier.
fn import(variant: &Variant, folder: &Path) -> Result<()> {
    let bytes = fs::read(folder.join(module(variant)))?;
    spirula_ir::Module::import(&spirula_spirv::Module::from_bytes(&module(variant), &bytes)?)?;
    Ok(())
}

fn module(variant: &Variant) -> String {
    format!("{}.spv", variant.name)
}

fn peak_megabytes(costs: &[Cost]) -> f64 {
    costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max)
}

/// Gives the total CPU time.
fn print_row(compiler: &str, costs: &mut [Cost]) -> f64 {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let (count, total) = (costs.len(), costs.iter().map(|cost| cost.seconds).sum::<f64>());
    let [median, slowest] = [count / 2, count - 1].map(|index| costs[index].seconds * 1e3);
    let written = costs.iter().map(|cost| cost.output_bytes).sum::<u64>() as f64 / 1e6;
    let peak = peak_megabytes(costs);
    println!(
        "| {compiler} | {count} | {total:.2} | {median:.1} | {slowest:.0} | {peak:.0} | {written:.1} |"
    );
    total
}
