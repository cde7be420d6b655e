//! Takes damaged and extreme modules through every stage, and looks for a panic, an abort, a hang
//! or a runaway allocation.
//!
//! The cases run in a worker process, which prints each seed and stage as it starts on it. So when
//! it dies, its last line says where, and a new worker goes on from there.

use std::io::{BufRead, BufReader};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use spirula_interp::Interpreter;
use spirula_jit::Jit;
use spirula_random::hostile::{EXTREMES, damage, trial};
use spirula_random::{Mode, Recipe};
use spirula_runtime::{Engine, Workers};
use spirula_spirv::Module;

use super::memory_kb;
use crate::corpus::Corpus;
use crate::files::{read, scratch};
use crate::random::parse_seeds;

/// For one stage of one case.
const CPU_PATIENCE: Duration = Duration::from_secs(20);
const MOST_MEMORY_KB: u64 = 2 << 20;
/// Small modules give more tries in the same time.
const LARGEST_ORIGINAL: usize = 16 * 1024;
const EXTREME_SIZES: [u32; 12] =
    [1, 15, 21, 60, 84, 250, 1000, 4000, 20_000, 1 << 16, 1 << 18, u32::MAX];

/// Fuzz import, specialization, the passes and both CPU engines with damaged or extreme modules
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: Corpus,
    /// The cases to try: A..B leaves out B. The first 240 are the extreme modules
    #[arg(long, default_value = "0..10000", value_parser = parse_seeds, value_name = "A..B")]
    seeds: Range<u64>,
    /// Leave out the passes and the JIT
    #[arg(long)]
    no_jit: bool,
    /// Show each refusal
    #[arg(long)]
    verbose: bool,
    /// Be the worker, and start at this seed
    #[arg(long, hide = true)]
    worker: Option<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let originals = originals(&args.corpus)?;
    if let Some(first) = args.worker {
        return Workers::new(NonZeroUsize::new(1))?.install(|| work(&args, &originals, first));
    }
    let (mut next, mut ran, mut failed) = (args.seeds.start, 0, 0);
    while next < args.seeds.end {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).arg(format!("--worker={next}"));
        let (mut worker, mut last) = (command.stdout(Stdio::piped()).spawn()?, String::new());
        for line in BufReader::new(worker.stdout.take().context("no pipe")?).lines() {
            last = line?;
            ran += u64::from(last.ends_with(" ran"));
        }
        let status = worker.wait()?;
        if status.success() {
            break;
        }
        let (seed, stage) = last.split_once(' ').context("the worker did not start")?;
        let (name, bytes) = case(&originals, seed.parse()?)?;
        let path = scratch("fuzz")?.join(seed);
        std::fs::write(&path, bytes)?;
        println!("seed {seed} ({name}) failed in {stage}, with {status}: {}", path.display());
        (next, failed) = (seed.parse::<u64>()? + 1, failed + 1);
    }
    let count = args.seeds.end - args.seeds.start;
    println!("{count} modules: {ran} ran, {} were refused, {failed} failed", count - ran - failed);
    ensure!(failed == 0, "a module was neither run nor refused");
    Ok(())
}

fn originals(corpus: &Corpus) -> Result<Vec<Module>> {
    let mut originals = Vec::new();
    for sample in corpus.samples()? {
        let bytes = read(&sample.binary)?;
        let module = Module::from_bytes(&sample.name, &bytes)?;
        // Hundreds of shaders there are variants of one.
        let is_variant =
            sample.name.contains("uniform_control_flow") && !sample.name.contains("00.");
        if bytes.len() <= LARGEST_ORIGINAL && !is_variant {
            originals.push(module);
        }
    }
    for seed in 0..100 {
        let assembly = Recipe::new(seed, Mode::Wide).case().assembly;
        originals.push(Module::assemble(&format!("random kernel {seed}"), assembly)?);
    }
    Ok(originals)
}

/// A few words on the module of a seed, and its bytes.
fn case(originals: &[Module], seed: u64) -> Result<(String, Vec<u8>)> {
    let sizes = EXTREME_SIZES.len() as u64;
    if let Some(extreme) = EXTREMES.get((seed / sizes) as usize) {
        let size = EXTREME_SIZES[(seed % sizes) as usize];
        return Ok((format!("{}, {size}", extreme.name), extreme.assembly(size).into_bytes()));
    }
    let mut random = SmallRng::seed_from_u64(seed);
    let original = originals.choose(&mut random).context("the corpus is empty")?;
    Ok((original.source().name.clone(), damage(original, random.random())))
}

fn work(args: &Args, originals: &[Module], first: u64) -> Result<()> {
    static STAGE_START: Mutex<Option<ProcessTime>> = Mutex::new(None);
    let stage_start = || STAGE_START.lock().expect("no holder panics");
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_millis(50));
            let hangs = stage_start().is_some_and(|start| start.elapsed() > CPU_PATIENCE);
            if hangs || memory_kb("VmHWM").is_ok_and(|used| used > MOST_MEMORY_KB) {
                eprintln!("{}", if hangs { "a hang" } else { "a runaway allocation" });
                std::process::abort();
            }
        }
    });
    let threads = NonZeroUsize::new(1);
    let (interpreter, jit) = (Interpreter::new(threads)?, Jit::new(threads)?);
    let engines: &[&dyn Engine] = &[&interpreter, &jit];
    for seed in first..args.seeds.end {
        let starting = |stage: &str| {
            *stage_start() = Some(ProcessTime::now());
            println!("{seed} {stage}");
        };
        starting("generation");
        let (name, bytes) = case(originals, seed)?;
        match trial(&bytes, seed, &engines[..2 - usize::from(args.no_jit)], starting) {
            Ok(()) => starting("ran"),
            Err(error) if args.verbose => eprintln!("seed {seed} ({name}): {error}"),
            Err(_) => {}
        }
    }
    Ok(())
}
