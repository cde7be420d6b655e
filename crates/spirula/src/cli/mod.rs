//! The command line: one module for each subcommand, and the exit statuses.

mod assemble;
mod check;
mod compile;
mod completions;
mod diff;
mod disassemble;
mod doctor;
mod every_profile;
#[cfg(unix)]
mod exec;
mod flag_syntax;
mod heatmap;
mod imitation;
mod info;
mod job_flags;
mod lower;
mod module_file;
mod msl;
mod output;
mod profiles;
mod run;
mod source_flags;
mod val;
mod watch;
mod work;

use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use spirula_base::{Error, ErrorKind, Result};

/// The kernel is wrong: it is invalid, gives a mismatch or does not finish.
const WRONG: u8 = 1;
/// The kernel could not be tried.
const UNTRIED: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Runs GPU compute kernels on a machine with no GPU
#[derive(Parser)]
#[command(name = "spirula", version, after_help = STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const STATUSES: &str =
    "Exit status: 0 all is well; 1 the kernel is wrong; 2 it could not be tried.";

#[derive(Subcommand)]
enum Command {
    /// Run a kernel, show what it wrote, and compare that with what is expected
    Run(Box<run::Run>),
    /// Run a kernel, and find the faults that may show only on another device
    Check(Box<check::Check>),
    /// Run a job on a real Vulkan device and on the reference, and say whose fault a difference is
    Diff(Box<diff::Diff>),
    /// Run a Vulkan program with spirula as its only device
    #[cfg(unix)]
    Exec(Box<exec::Exec>),
    /// Compile GLSL compute shaders to SPIR-V, with glslc's flags
    Compile(compile::Compile),
    /// Assemble SPIR-V text, or a glslang listing, as spirv-as does
    As(assemble::Assemble),
    /// Disassemble a module as spirv-dis does, or write glslang's listing of it
    Dis(disassemble::Disassemble),
    /// Check a module against the rules of SPIR-V and Vulkan, as spirv-val does
    Val(val::Validate),
    /// Say what a kernel needs, reads and writes
    Info(info::Describe),
    /// Rewrite the machine-learning extensions of a kernel or a job as plain SPIR-V
    Lower(Box<lower::Lower>),
    /// Write a kernel as Metal source
    Msl(msl::Translate),
    /// List the devices that can be imitated, or print the profile of one
    Profiles(profiles::Profiles),
    /// Show what spirula finds on this machine: code generators, its driver, and Vulkan devices
    Doctor(doctor::Doctor),
    /// Print a script that completes spirula's commands and flags in a shell
    Completions(completions::Completions),
}

impl Command {
    /// Gives the exit status.
    fn execute(self) -> Result<u8> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Check(command) => command.execute(),
            Self::Diff(command) => command.execute(),
            #[cfg(unix)]
            Self::Exec(command) => command.execute(),
            Self::Compile(command) => command.execute(),
            Self::As(command) => command.execute(),
            Self::Dis(command) => command.execute(),
            Self::Val(command) => command.execute(),
            Self::Info(command) => command.execute(),
            Self::Lower(command) => command.execute(),
            Self::Msl(command) => command.execute(),
            Self::Profiles(command) => command.execute(),
            Self::Doctor(command) => command.execute(),
            Self::Completions(command) => command.execute(),
        }
    }
}

/// Runs the program on the arguments of this process. Under the name `glslc`, it is `compile`.
pub fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.first().and_then(|program| Path::new(program).file_stem()) == Some("glslc".as_ref()) {
        words.insert(1, "compile".into());
    }
    let status = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments.command.execute(),
        Err(mistake) => usage(&mistake),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        output::error(&error);
        status_of(&error)
    }))
}

fn status_of(error: &Error) -> u8 {
    match error.kind() {
        ErrorKind::Invalid | ErrorKind::Cancelled => WRONG,
        _ => UNTRIED,
    }
}

/// Shows the help or the version, or says what is wrong with the arguments.
fn usage(mistake: &clap::Error) -> Result<u8> {
    output::written(mistake.print())?;
    if !mistake.use_stderr() {
        return Ok(0);
    }
    if std::env::args_os().any(|argument| argument == "--json") {
        let text = mistake.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        output::json(&output::failure(&Error::usage(cause)))?;
    }
    Ok(UNTRIED)
}
