//! The program and the library, as their users run them.

mod allocation;
mod assembly;
mod cache;
mod checking;
mod compile;
#[cfg(target_os = "linux")]
mod docs;
#[cfg(target_os = "linux")]
mod doctor;
mod environment;
mod every_profile;
mod examples;
#[cfg(target_os = "linux")]
mod exec;
mod faults;
mod flags;
mod glsl;
mod heatmap;
mod info;
mod library;
mod llvm;
mod lowering;
mod metal;
mod mistakes;
mod outputs;
mod profiles;
mod reinterpreting;
mod run;
mod scripts;
#[cfg(unix)]
mod stopping;
mod tensors;
mod tiers;
mod validation;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SCALE: &str = include_str!("kernels/scale.spvasm");
const TALK: &str = include_str!("kernels/talk.spvasm");
const ADDRESS: &str = include_str!("kernels/address.spvasm");

/// Doubles four numbers.
const JOB: &str = "\
kernel = 'scale.spvasm'
groups = [2, 1, 1]
push = [{ u32 = 4 }, { f32 = 2.0 }]

[[buffer]]
binding = 0
data = [1, 2, 3, 4]
dtype = 'f32'

[[buffer]]
set = 1
binding = 2
zeros = [2, 2]
dtype = 'f32'
expect = [2, 4, 6, 8]
";

/// A working folder with the kernels and `job.toml`.
struct Folder(TempDir);

#[derive(Debug)]
struct Ended {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::with_prefix("mes essais é ").unwrap()).with("job.toml", JOB);
        folder.with("scale.spvasm", SCALE).with("talk.spvasm", TALK).with("address.spvasm", ADDRESS)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// `spirula` with these arguments, which are split as a shell would.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirula"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    /// `spirula` with a file of this folder for its standard input.
    fn piping(&self, input: &str, arguments: &str) -> std::process::Output {
        let input = fs::File::open(self.0.path().join(input)).unwrap();
        self.command(arguments).stdin(input).output().unwrap()
    }

    fn spirula(&self, arguments: &str) -> Ended {
        Ended::from(self.command(arguments).output().unwrap())
    }
}

impl From<std::process::Output> for Ended {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { status: output.status.code().expect("no signal ends it"), stdout, stderr }
    }
}

impl Ended {
    /// Checks the status, and that each phrase was printed.
    #[track_caller]
    fn says(&self, status: i32, phrases: &[&str]) -> &Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{all}");
        phrases.iter().for_each(|phrase| assert!(all.contains(phrase), "no {phrase:?} in\n{all}"));
        self
    }

    /// All of standard output, which must be one JSON value.
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// A `.npy` file of one axis. `descr` is a type, or a list of fields.
fn npy(descr: &str, count: usize, data: &[u8]) -> Vec<u8> {
    let descr = if descr.starts_with('[') { descr.to_owned() } else { format!("'{descr}'") };
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({count},)}}\n");
    [b"\x93NUMPY\x01\x00".as_slice(), &[header.len() as u8, 0], header.as_bytes(), data].concat()
}
