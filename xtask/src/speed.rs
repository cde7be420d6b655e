//! Times `as`, `dis` and `val` against SPIRV-Tools, process against process.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use spirula_spirv::{DisassembleOptions, Module};
use wait4::Wait4;

use crate::corpus::{Corpus, tool};
use crate::files::{read, scratch};
use crate::runner::{build_spirula, output};

/// Each command, and the extension of its input.
const COMMANDS: &[(&str, &str)] = &[("as", "dis"), ("dis", "spv"), ("val", "spv")];
const KERNEL: &str = "llm-kernels/kq_batch_k4_cls.spvasm";
const MEGABYTE: usize = 1_000_000;

/// Time the SPIR-V tools against their peers, over a corpus and on large modules
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: Corpus,
    /// Time this program, instead of building one
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
    /// The sizes of the large modules, as binaries
    #[arg(long, value_delimiter = ',', default_value = "5,50")]
    megabytes: Vec<usize>,
    /// Each figure is the least of this many rounds
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

pub fn run(args: Args) -> Result<()> {
    let spirula = args.spirula.map_or_else(build_spirula, Ok)?;
    let samples = args.corpus.samples()?;
    let binaries: Vec<_> = samples.into_iter().map(|sample| sample.binary).collect();
    let mut inputs = vec![(format!("{} modules", binaries.len()), binaries)];
    for &megabytes in &args.megabytes {
        let path = large_module(&args.corpus.reference().join(KERNEL), megabytes)?;
        inputs.push((format!("{megabytes} MB"), vec![path]));
    }
    println!("CPU time in ms, user and system\n");
    println!("{:<5}{:>12}{:>12}{:>12}{:>8}", "", "input", "peer", "spirula", "ratio");
    for (title, binaries) in &inputs {
        for binary in binaries.iter().filter(|binary| !binary.with_extension("dis").exists()) {
            output(tool("spirv-dis")?.arg(binary).arg("-o").arg(binary.with_extension("dis")))?;
        }
        for &(name, extension) in COMMANDS {
            let mut least = [Duration::MAX; 2];
            for _ in 0..args.rounds {
                let mut totals = [Duration::ZERO; 2];
                for input in binaries.iter().map(|binary| binary.with_extension(extension)) {
                    let (peer, mut ours) =
                        (tool(&format!("spirv-{name}"))?, Command::new(&spirula));
                    ours.arg(name);
                    for (total, command) in totals.iter_mut().zip([peer, ours]) {
                        let (time, status) = cpu_time(command, name, &input)?;
                        // In the corpus a refusal is an answer too, but a crash is none.
                        let is_refusal = binaries.len() > 1 && status.code().is_some();
                        ensure!(status.success() || is_refusal, "{name} {input:?}: {status}");
                        *total += time;
                    }
                }
                least = [0, 1].map(|side| least[side].min(totals[side]));
            }
            let [peer, ours] = least.map(|time| time.as_secs_f64() * 1e3);
            println!("{name:<5}{title:>12}{peer:>12.0}{ours:>12.0}{:>8.1}", peer / ours);
        }
    }
    Ok(())
}

fn cpu_time(mut command: Command, name: &str, input: &Path) -> Result<(Duration, ExitStatus)> {
    command.arg(input).stdout(Stdio::null()).stderr(Stdio::null());
    if name != "val" {
        command.arg("-o").arg(scratch("speed")?.join("output"));
    }
    let ended = command.spawn()?.wait4()?;
    Ok((ended.rusage.utime + ended.rusage.stime, ended.status))
}

/// A real kernel with its functions repeated, each time with new ids.
fn large_module(kernel: &Path, megabytes: usize) -> Result<PathBuf> {
    let path = scratch("speed")?.join(format!("{megabytes}.spv"));
    if path.exists() {
        return Ok(path);
    }
    let module = Module::read("kernel", &read(kernel)?)?;
    let mut text = Vec::new();
    let options = DisassembleOptions { raw_id: true, no_indent: true, ..Default::default() };
    module.disassemble(&mut text, options)?;
    let mut text = String::from_utf8(text)?;
    let header = text.find(" = OpFunction ").and_then(|at| text[..at].rfind('\n'));
    let functions = text[header.context("the kernel has no function")?..].to_owned();
    let local: HashSet<_> =
        functions.lines().filter_map(|it| Some(it.split_once(" = ")?.0)).collect();
    let lines = functions.trim().lines().count();
    let bytes: usize = module.instructions().rev().take(lines).map(|it| 4 * it.words().len()).sum();
    for copy in 1..megabytes * MEGABYTE / bytes {
        let suffix = format!("_{copy}");
        for token in functions.split_ascii_whitespace() {
            text.extend([token, if local.contains(token) { &suffix } else { "" }, " "]);
        }
    }
    fs::write(&path, Module::assemble("copies", text)?.to_bytes())?;
    Ok(path)
}
