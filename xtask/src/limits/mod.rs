//! Gives spirula input past each limit of `docs/limits.md`, and checks that it is refused quickly,
//! in little memory, and with a message that names the limit.

mod amber;
mod case;
mod cpu;
mod glsl;
mod job;
mod llvm;
mod metal;
mod spirv;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use self::case::Case;
use crate::runner::{Ended, build_spirula, measure};

const SECTIONS: [(&str, &[Case]); 7] = [
    ("glsl", glsl::CASES),
    ("llvm", llvm::CASES),
    ("spirv", spirv::CASES),
    ("cpu", cpu::CASES),
    ("metal", metal::CASES),
    ("job", job::CASES),
    ("amber", amber::CASES),
];
/// CPU time depends little on what else the machine does.
const MOST_CPU_TIME: Duration = Duration::from_secs(1);
const MOST_BYTES: u64 = 1_000_000_000;
/// Stops a runaway before it takes all the machine's memory.
const TIMEOUT_SECONDS: &str = "8";

/// Check that input past each limit is refused within a second and under 1 GB
#[derive(clap::Args)]
pub struct Args {
    /// Try only the cases whose names contain this. May be given several times
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Keep each input in a folder of its own under this one
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Use this program, instead of building one
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let spirula = args.spirula.map_or_else(build_spirula, Ok)?.canonicalize()?;
    let is_wanted =
        |name: &str| args.only.is_empty() || args.only.iter().any(|it| name.contains(it));
    let (mut tried, mut failed) = (0, 0);
    for (section, cases) in SECTIONS {
        for (case, &size) in cases.iter().flat_map(|it| it.sizes.iter().map(move |n| (it, n))) {
            let name = format!("{section}: {}, {size}", case.name);
            if !is_wanted(&name) {
                continue;
            }
            let temporary = TempDir::new()?;
            let folder = args.keep.as_deref().unwrap_or(temporary.path()).join(&name);
            let ended = attempt(&spirula, case, size, &folder)?;
            let fault = fault(case, &ended);
            let (seconds, megabytes) = (ended.cpu_time.as_secs_f64(), ended.peak_bytes / 1_000_000);
            let verdict = fault.as_ref().map_or("ok".into(), |fault| format!("FAILED: {fault}"));
            println!("{name:<64} {seconds:5.2} s {megabytes:5} MB  {verdict}");
            tried += 1;
            failed += u32::from(fault.is_some());
        }
    }
    ensure!(tried > 0, "no case's name contains {}", args.only.join(" or "));
    println!("{} of {tried} inputs are refused as they should be", tried - failed);
    ensure!(failed == 0, "{failed} are not");
    Ok(())
}

fn attempt(spirula: &Path, case: &Case, size: u64, folder: &Path) -> Result<Ended> {
    let arguments = (case.input)(size).write(folder)?;
    // Linux starts a child's peak memory at its parent's. This lowers ours to what we hold now.
    fs::write("/proc/self/clear_refs", "5")?;
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", "--foreground", TIMEOUT_SECONDS]).arg(spirula);
    measure(command.args(arguments.split(' ')).current_dir(folder).env("SPIRULA_CACHE", "off"))
}

fn fault(case: &Case, ended: &Ended) -> Option<String> {
    let message = ended.stderr.lines().find(|line| line.starts_with("error")).unwrap_or_default();
    if ended.status.code() != Some(case.status) {
        Some(format!("{}, and not {}: {message:.200}", ended.status, case.status))
    } else if !message.contains(case.phrase) {
        Some(format!("`{}` is not in: {message:.200}", case.phrase))
    } else if ended.peak_bytes >= MOST_BYTES {
        Some("it takes too much memory".into())
    } else {
        (ended.cpu_time > MOST_CPU_TIME).then(|| "it takes too long".into())
    }
}
