//! Feeds damaged modules to a reader, and looks for a panic, a hang or a runaway allocation.
//!
//! Whatever is accepted must also survive being written and read again.

use std::fs;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use spirula_info::Info;
use spirula_job::Job;
use spirula_spirv::{AssembleOptions, DisassembleOptions, Module, ValidateOptions};

use super::{llvm, memory_kb};
use crate::corpus::Corpus;
use crate::files::{read, scratch};

const PATIENCE: Duration = Duration::from_secs(10);
const MEMORY_GROWTH_KB: u64 = 512 * 1024;
/// The most that this process has had, which counts pages that it never touched.
const ADDRESS_SPACE: &str = "VmPeak";
/// Small modules give more tries in the same time.
const LARGEST_SEED: usize = 16 * 1024;

/// Fuzz a reader with seeded mutations of the corpus
#[derive(clap::Args)]
pub struct Args {
    reader: Reader,
    #[command(flatten)]
    corpus: Corpus,
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Reader {
    Binary,
    Assembly,
    Listing,
    /// Binaries, which go on through the IR's import to `info`
    Info,
    /// LLVM IR, which goes on to be resolved and translated
    Llvm,
}

pub fn run(args: Args) -> Result<()> {
    let seeds = seeds(&args)?;
    let (inputs, received) = mpsc::channel::<Vec<u8>>();
    let (answer, answers) = mpsc::channel();
    let exercise = match args.reader {
        Reader::Info => describe,
        Reader::Llvm => llvm::exercise,
        _ => exercise,
    };
    let work = move || received.iter().try_for_each(|input| answer.send(exercise(&input)));
    std::thread::spawn(work);
    let memory_limit = memory_kb(ADDRESS_SPACE)? + MEMORY_GROWTH_KB;
    let try_input = |input: Vec<u8>| {
        inputs.send(input)?;
        let accepted = answers.recv_timeout(PATIENCE).context("a panic or a hang")??;
        ensure!(memory_kb(ADDRESS_SPACE)? < memory_limit, "a runaway allocation");
        Ok(accepted)
    };
    let mut random = SmallRng::seed_from_u64(args.seed);
    let (start, mut tried, mut accepted) = (Instant::now(), 0u64, 0u64);
    while start.elapsed().as_secs() < args.seconds {
        let input = match args.reader == Reader::Llvm && random.random_ratio(3, 4) {
            true => llvm::reworded(&seeds, &mut random),
            false => damaged(&seeds, args.reader, &mut random)?,
        };
        tried += 1;
        accepted += u64::from(try_input(input.clone()).or_else(|error| keep(&input, error))?);
    }
    println!("{tried} inputs, {accepted} accepted: no panic, hang or runaway allocation");
    Ok(())
}

fn keep(input: &[u8], error: anyhow::Error) -> Result<bool> {
    let path = scratch("fuzz")?.join("input");
    fs::write(&path, input)?;
    Err(error.context(format!("the input is in {}", path.display())))
}

fn seeds(args: &Args) -> Result<Vec<Vec<u8>>> {
    if args.reader == Reader::Llvm {
        return llvm::seeds(&args.corpus);
    }
    let mut seeds = Vec::new();
    for sample in args.corpus.samples()? {
        let binary = read(&sample.binary)?;
        if binary.len() <= LARGEST_SEED {
            let module = Module::from_bytes(&sample.name, &binary)?;
            seeds.push(match args.reader {
                Reader::Binary | Reader::Info | Reader::Llvm => binary,
                Reader::Assembly => disassemble(&module, false)?,
                Reader::Listing => listing(&module)?,
            });
        }
    }
    Ok(seeds)
}

/// One seed with a few of its pieces changed. A piece is a word, or a token and its blank.
fn damaged(seeds: &[Vec<u8>], reader: Reader, random: &mut SmallRng) -> Result<Vec<u8>> {
    const WORDS: [u32; 8] = [0, 1, 4, 64, 0xFFFF, 0x1_0000, 0xFFFF_FFFE, 0xFFFF_FFFF];
    const TOKENS: &str = "\" \\ ; ( ) : = % ! !0 !4294967295 0 -1 4294967294 99999999999999999999 1e999 \
        0x1p-99999 0x1.8p+128 OpUnknown( OpUnknown(9999,1) Unknown(9999) Bad case é \0";
    let words = WORDS.map(u32::to_le_bytes);
    let odd: Vec<&[u8]> = match reader {
        Reader::Binary | Reader::Info => words.iter().map(|word| &word[..]).collect(),
        _ => TOKENS
            .split_inclusive(' ')
            .flat_map(|it| [it, it.trim_end()])
            .map(str::as_bytes)
            .collect(),
    };
    let [mut pieces, donor] = [(); 2].map(|()| -> Vec<&[u8]> {
        let seed = seeds.choose(random).map_or(&[][..], |seed| seed);
        match reader {
            Reader::Binary | Reader::Info => seed.chunks(4).collect(),
            _ => seed
                .split_inclusive(u8::is_ascii_whitespace)
                .filter(|&piece| piece != b" ")
                .collect(),
        }
    });
    ensure!(!pieces.is_empty(), "the corpus has no small module");
    for _ in 0..random.random_range(1..=3) {
        let (at, from) =
            (random.random_range(0..pieces.len()), random.random_range(0..donor.len()));
        match random.random_range(0..16) {
            0..5 => pieces[at] = odd[random.random_range(0..odd.len())],
            5..10 => pieces[at] = donor[from],
            10..12 => {
                _ = pieces
                    .splice(at..at, donor[from..].iter().copied().take(random.random_range(1..9)))
            }
            12 => pieces.truncate(at + 1),
            13 => pieces[at] = &[],
            _ => {}
        }
    }
    let mut bytes = pieces.concat();
    if !bytes.is_empty() && random.random_ratio(1, 3) {
        let at = random.random_range(0..bytes.len());
        bytes[at] ^= 1 << random.random_range(0..8);
    }
    Ok(bytes)
}

/// Reads `input`, and says whether it was accepted.
fn exercise(input: &[u8]) -> Result<bool> {
    let module = match Module::read("input", input) {
        Ok(module) => module,
        Err(error) => {
            let report = error.render(false);
            ensure!(error.place().is_some(), "an error with no place: {report}");
            return Ok(false);
        }
    };
    if let Err(finding) = module.validate(&ValidateOptions::lenient_vulkan()) {
        finding.error.render(false);
    }
    let instructions = |module: &Module| module.to_words().split_off(5);
    let options = AssembleOptions { preserve_numeric_ids: true, version: None };
    let again = Module::assemble_with("raw ids", &disassemble(&module, true)?, options)?;
    ensure!(instructions(&again) == instructions(&module), "the assembly lost something");
    let mut friendly = Vec::new();
    let options = DisassembleOptions { comment: true, offsets: true, ..Default::default() };
    module.disassemble(&mut friendly, options)?;
    Module::assemble("friendly names", friendly)?;
    // A listing cannot hold every string, so it may be refused.
    _ = Module::read("listing", &listing(&module)?);
    Ok(true)
}

fn describe(input: &[u8]) -> Result<bool> {
    let info = Module::read("input", input).and_then(|module| Info::of(&module, &Job::default()));
    Ok(info.is_ok_and(|info| !info.to_string().is_empty()))
}

fn disassemble(module: &Module, raw_id: bool) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    module.disassemble(&mut text, DisassembleOptions { raw_id, ..Default::default() })?;
    Ok(text)
}

fn listing(module: &Module) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    module.write_listing(&mut text)?;
    Ok(text)
}
