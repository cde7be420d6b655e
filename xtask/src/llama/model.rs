//! Runs a small language model on llama.cpp's CPU back end, on the driver and on lavapipe, side by side.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::build::{Built, Compiler};
use crate::runner::{build_driver, output};
use crate::{models, peers};

const PROGRAM: &str = "generate";
const PROMPT_TOKENS: &str = "128";
const NEW_TOKENS: usize = 32;
/// Of the prompt, and of generation.
const LEAST_SPEED_UPS: [f64; 2] = [8.0, 6.0];
const LEAST_SIMILARITY: f64 = 0.99;

/// Time SmolLM2-135M on the driver against lavapipe and llama.cpp's CPU back end, and compare its logits
#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 2)]
    threads: u32,
    /// The best of these counts. lavapipe gets two
    #[arg(long, default_value_t = 8)]
    rounds: u32,
    /// Use this program and the driver beside it, instead of building them
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

struct Measured {
    text: String,
    /// Tokens a second, of the prompt and of generation.
    rates: [f64; 2],
    logits: Vec<f32>,
}

pub fn run(args: Args) -> Result<()> {
    let (spirula, folder) =
        (args.spirula.map_or_else(build_driver, Ok)?.canonicalize()?, TempDir::new()?);
    let (built, model, threads) =
        (Built::new(&spirula, Compiler::Glslc, PROGRAM)?, model()?, args.threads.to_string());
    let (program, logits) = (built.path(PROGRAM), folder.path().join("logits"));
    let measure = |command: &mut Command, layers: &str, rounds: u32| {
        built
            .prepare(command)
            .env_remove("GGML_VK_DEBUG_MARKERS")
            .env("SPIRULA_CACHE", "off")
            .arg(&model);
        command
            .args([layers, &threads, PROMPT_TOKENS, &NEW_TOKENS.to_string(), &rounds.to_string()])
            .arg(&logits);
        Measured::read(&String::from_utf8(output(command)?)?, &logits)
    };
    let on_lavapipe = |variable: Option<&str>| {
        let mut command = Command::new(&program);
        peers::use_lavapipe(command.envs(variable.map(|name| (name, "1"))), Some(args.threads))?;
        measure(&mut command, "99", 2)
    };
    let cpu = measure(&mut Command::new(&program), "0", args.rounds)?;
    let ours = measure(
        Command::new(&spirula).args(["exec", "--threads", &threads, "--"]).arg(&program),
        "99",
        args.rounds,
    )?;
    let peers = [on_lavapipe(None)?, on_lavapipe(Some("GGML_VK_DISABLE_COOPMAT"))?];

    println!(
        "{}\n\n| Device | Prompt | Generation | Least cosine of the logits | Same best token |\n|---|--:|--:|--:|--:|",
        ours.text
    );
    let names = ["The CPU back end", "spirula", "lavapipe", "lavapipe without matrices"];
    for (name, it) in names.into_iter().zip([&cpu, &ours].into_iter().chain(&peers)) {
        let ([prompt, generation], (cosine, same)) = (it.rates, it.likeness_to(&cpu));
        println!(
            "| {name} | {prompt:.1} | {generation:.1} | {cosine:.4} | {same} of {} |",
            NEW_TOKENS + 1
        );
    }
    println!();
    let mut is_quick = true;
    for (index, part) in ["prompt", "generation"].into_iter().enumerate() {
        let speed_up =
            ours.rates[index] / peers.iter().map(|it| it.rates[index]).fold(0.0, f64::max);
        let share = 100.0 * ours.rates[index] / cpu.rates[index];
        println!("{part}: {speed_up:.1} times lavapipe's best, {share:.0}% of the CPU back end");
        is_quick &= speed_up >= LEAST_SPEED_UPS[index];
    }
    ensure!(ours.likeness_to(&cpu).0 >= LEAST_SIMILARITY, "the logits are not close");
    ensure!(is_quick, "that is less than {LEAST_SPEED_UPS:?} times");
    Ok(())
}

/// The first call downloads and converts it.
fn model() -> Result<PathBuf> {
    let path = peers::cache()?.join("llama/smollm2-135m-q8_0.gguf");
    if !path.exists() {
        let partial = path.with_extension("partial");
        output(
            Command::new(models::python()?)
                .arg(Path::new(models::SCRIPTS).join("smollm.py"))
                .arg(&partial),
        )?;
        fs::rename(partial, &path)?;
    }
    Ok(path)
}

impl Measured {
    fn read(printed: &str, logits: &Path) -> Result<Self> {
        let (text, rates) = printed.trim_end().rsplit_once('\n').context("there are no rates")?;
        let (prompt, generation) = rates.split_once(' ').context("there is only one rate")?;
        let logits = fs::read(logits)?
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_ne_bytes(bytes))
            .collect();
        Ok(Self { text: text.into(), rates: [prompt.parse()?, generation.parse()?], logits })
    }

    /// Over the positions: the least cosine of the centred logits, and how often the best token is the same.
    fn likeness_to(&self, other: &Self) -> (f64, usize) {
        let words = self.logits.len() / (NEW_TOKENS + 1);
        let rows = || self.logits.chunks(words).zip(other.logits.chunks(words));
        let centred = |row: &[f32]| {
            let mean = row.iter().map(|&it| f64::from(it)).sum::<f64>() / words as f64;
            Vec::from_iter(row.iter().map(|&it| f64::from(it) - mean))
        };
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let cosines = rows()
            .map(|(a, b)| (centred(a), centred(b)))
            .map(|(a, b)| dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt());
        let best = |row: &[f32]| (0..words).max_by(|&a, &b| row[a].total_cmp(&row[b]));
        let least = cosines.map(|it| if it.is_nan() { -1.0 } else { it }).fold(1.0, f64::min);
        (least, rows().filter(|(a, b)| best(a) == best(b)).count())
    }
}
