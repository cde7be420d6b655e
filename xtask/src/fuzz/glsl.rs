//! Feeds damaged shaders to the GLSL compiler, and looks for a panic, a hang or a runaway
//! allocation. A refusal must have a line, and what is accepted must survive `-O` and export.

use std::collections::HashSet;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, panic};

use anyhow::{Context, Result, anyhow, ensure};
use cpu_time::ProcessTime;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use spirula_base::ErrorKind;
use spirula_glsl::{Options, Target};

use super::memory_kb;
use crate::corpus::Corpus;
use crate::files::{read, scratch};
use crate::llama;

/// Of CPU time, for one input.
const PATIENCE: Duration = Duration::from_secs(10);
const MEMORY_KB: u64 = 1 << 20;
/// Of llama.cpp's variants, which are large and much alike.
const LLAMA_SEEDS: usize = 100;
const ODD: &str = "( ) { } [ ] < > , ; . ? : = ++ - ~ ! << >>= % / && ## # \\\n \" /* */ // \n \r \0 é \
    \u{feff} 0 -1 1u 33 65536 2147483648 4294967295u 0x7fffffff 99999999999999999999 1e999 0.0 1.0hf \
    1l 1us true .length() .xyzw .xx [] [0] [-1] [2147483647] () {} void bool float16_t int8_t \
    uint64_t dvec3 bvec2 mat2x3 bfloat16_t coopmat struct const shared buffer uniform in out inout \
    precise nonuniformEXT layout(constant_id=0) layout(std140) layout(buffer_reference) return; \
    break; continue; case default: switch while do if else main gl_WorkGroupSize __LINE__ defined \
    \n#if\t \n#else\n \n#endif\n \n#define\t \n#undef\t \n#line\t \n#include\t \n#pragma\t";

/// Fuzz the GLSL compiler with seeded mutations of the corpus and of llama.cpp's shaders
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: Corpus,
    /// Of CPU time
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone)]
struct Shader {
    name: String,
    text: Vec<u8>,
    defines: Vec<(String, String)>,
}

pub fn run(args: Args) -> Result<()> {
    let mut random = SmallRng::seed_from_u64(args.seed);
    let seeds = seeds(&args.corpus, &mut random)?;
    let (inputs, received) = mpsc::channel::<Arc<Shader>>();
    let (answer, answers) = mpsc::channel();
    let work = move || received.iter().try_for_each(|shader| answer.send(attempt(&shader)));
    std::thread::Builder::new().stack_size(spirula_base::stack::BYTES).spawn(work)?;
    let (start, mut tried, mut accepted) = (ProcessTime::now(), 0u64, 0u64);
    let mut faults = HashSet::new();
    while start.elapsed().as_secs() < args.seconds {
        let (shader, sent) = (Arc::new(damaged(&seeds, &mut random)?), ProcessTime::now());
        inputs.send(shader.clone())?;
        tried += 1;
        let outcome = loop {
            let outcome = answers.recv_timeout(Duration::from_millis(200));
            if sent.elapsed() > PATIENCE || memory_kb("VmHWM")? > MEMORY_KB {
                return Err(anyhow!(
                    "a hang or a runaway allocation: {}",
                    keep(&shader, args.seed, tried)?
                ));
            }
            if let Ok(outcome) = outcome {
                break outcome;
            }
        };
        match outcome {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(fault) if faults.insert(fault.to_string().replace(char::is_numeric, "")) => {
                println!("{fault}\n    {}", keep(&shader, args.seed, tried)?);
            }
            Err(_) => {}
        }
    }
    println!("{tried} inputs, {accepted} accepted, {} faults", faults.len());
    ensure!(faults.is_empty(), "the compiler has faults");
    Ok(())
}

/// Saves an input, and says how to replay it.
fn keep(shader: &Shader, seed: u64, number: u64) -> Result<String> {
    let path = scratch("fuzz")?.join(format!("{seed}-{number}.comp"));
    fs::write(&path, &shader.text)?;
    let defines = shader.defines.iter().map(|(name, body)| format!(" -D{name}={body}"));
    Ok(format!("{}{}, made from {}", path.display(), String::from_iter(defines), shader.name))
}

fn seeds(corpus: &Corpus, random: &mut SmallRng) -> Result<Vec<Shader>> {
    let mut seeds = Vec::new();
    for (name, text, _) in [corpus.indexed("glslang")?, corpus.indexed("spirv-cross")?].concat() {
        if !spirula_spirv::Module::recognizes(&text) {
            seeds.push(Shader { name, text, defines: Vec::new() });
        }
    }
    for variant in llama::source::variants()?.choose_multiple(random, LLAMA_SEEDS) {
        let shader = Shader {
            name: variant.source.display().to_string(),
            text: read(&variant.source)?,
            defines: variant.values("-D").map(spirula_job::split_define).collect(),
        };
        // Most of the code is in includes, which damage reaches only in the expanded text.
        let text = spirula_glsl::preprocess(&shader.name, &shader.text, &shader.options())?.text;
        let expanded =
            Shader { name: variant.name.clone(), text: text.into(), defines: Vec::new() };
        seeds.extend([shader, expanded]);
    }
    Ok(seeds)
}

/// One seed with a few of its words, marks or lines changed.
fn damaged(seeds: &[Shader], random: &mut SmallRng) -> Result<Shader> {
    let [seed, other] = [seeds.choose(random), seeds.choose(random)];
    let (seed, other) = seed.zip(other).context("there is no shader")?;
    let by_line = random.random_ratio(1, 4);
    let mut pieces = split(&seed.text, by_line);
    // A shader's own names are the ones that get past the checker.
    let donor =
        if random.random_ratio(1, 4) { split(&other.text, by_line) } else { pieces.clone() };
    let odd: Vec<_> = ODD.split(' ').map(str::as_bytes).collect();
    let mut repeated = Vec::new();
    for _ in 0..[1, 1, 2, 4][random.random_range(0..4)] {
        let at = find(&pieces, random, |piece| !piece.trim_ascii().is_empty());
        let kind = pieces[at].first().copied().map(class);
        let from = find(&donor, random, |piece| piece.first().copied().map(class) == kind);
        let run = &donor[from..donor.len().min(from + random.random_range(1..9))];
        match random.random_range(0..32) {
            0..16 => pieces[at] = donor[from],
            16..21 => pieces[at] = odd[random.random_range(0..odd.len())],
            21..24 => pieces.insert(at, odd[random.random_range(0..odd.len())]),
            24..27 => _ = pieces.splice(at..at, run.iter().copied()),
            27..30 => pieces[at] = &[],
            30 => pieces.truncate(at + 1),
            _ => repeated.push(at),
        }
    }
    for at in repeated {
        let run: Vec<_> = pieces.iter().copied().skip(at).take(random.random_range(1..5)).collect();
        let at = at.min(pieces.len());
        pieces.splice(at..at, run.repeat(1 << random.random_range(0..13)));
    }
    Ok(Shader { name: seed.name.clone(), text: pieces.concat(), defines: seed.defines.clone() })
}

/// Lines, or else words, runs of blanks and single marks.
fn split(text: &[u8], by_line: bool) -> Vec<&[u8]> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let goes_on = |&a: &u8, &b: &u8| match by_line {
        true => a != b'\n',
        false => is_word(a) && is_word(b) || a == b' ' && b == b' ',
    };
    text.chunk_by(goes_on).chain([&b"\n"[..]]).collect()
}

/// Stands for every byte that starts the same kind of piece.
fn class(byte: u8) -> u8 {
    match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => b'a',
        b'0'..=b'9' => b'0',
        _ if b"+-*/%&|^<>".contains(&byte) => b'+',
        _ => byte,
    }
}

/// A random piece, and a wanted one if a few tries find one.
fn find(pieces: &[&[u8]], random: &mut SmallRng, is_wanted: impl Fn(&[u8]) -> bool) -> usize {
    let mut tries = (0..32).map(|_| random.random_range(0..pieces.len()));
    tries.find(|&at| is_wanted(pieces[at])).unwrap_or(0)
}

impl Shader {
    fn options(&self) -> Options {
        let (defines, target) = (self.defines.clone(), Target::vulkan(3));
        Options { defines, target, auto_bind: true, debug_lines: true, ..Options::default() }
    }
}

fn attempt(shader: &Shader) -> Result<bool> {
    panic::catch_unwind(|| exercise(shader)).unwrap_or_else(|why| {
        let text = why.downcast_ref::<String>().map(String::as_str);
        Err(anyhow!("a panic: {}", text.or(why.downcast_ref().copied()).unwrap_or_default()))
    })
}

/// Compiles a shader, and says whether it was accepted.
fn exercise(shader: &Shader) -> Result<bool> {
    let mut compiled = match spirula_glsl::compile(&shader.name, &shader.text, &shader.options()) {
        Ok(compiled) => compiled,
        Err(error) => {
            _ = error.render(false);
            // After `#line 0`, a line is quoted but has no number.
            let is_explained =
                error.place().is_some_and(|place| place.excerpt.is_some() || place.line.is_some())
                    || error.kind() == ErrorKind::Unsupported
                    || error.message().contains("void main()");
            ensure!(is_explained, "an error with no line: {}", error.message());
            return Ok(false);
        }
    };
    let fault = |stage: &str, error: spirula_base::Error| anyhow!("{stage}: {}", error.message());
    spirula_passes::shrink(&mut compiled.module);
    compiled.module.verify().map_err(|error| fault("after -O", error))?;
    compiled.into_spirv().map_err(|error| fault("in the export", error))?;
    Ok(true)
}
