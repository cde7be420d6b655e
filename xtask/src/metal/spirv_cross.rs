//! The Metal that SPIRV-Cross writes, which the stand-in has to take too.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use regex::Regex;
use spirula_ir::Specialization;
use spirula_msl::Host;
use spirula_runtime::Kernel;
use tempfile::NamedTempFile;

use crate::runner::output;

/// Each buffer's index is its binding.
pub fn command(binary: &Path) -> Command {
    let mut command = Command::new("spirv-cross");
    command.args(["--msl", "--msl-version", "30000", "--msl-decoration-binding"]).arg(binary);
    command
}

pub fn write(kernel: &Kernel, choices: &Specialization) -> Result<String> {
    let binary = NamedTempFile::new()?;
    std::fs::write(&binary, kernel.module.specialize(choices)?.export()?.to_bytes())?;
    Ok(String::from_utf8(output(&mut command(binary.path()))?)?)
}

/// Changes `host` to suit. Push constants would share an index with a buffer, so they keep theirs.
pub fn translate(kernel: &Kernel, choices: &Specialization, host: &mut Host) -> Result<String> {
    // C++ cannot overload a method by address space, so its arrays keep only a thread's methods.
    let elsewhere = Regex::new(r"(?m)^.*\) (const )?(device|constant|threadgroup)\s+\{[^}]*\}")?;
    let source = elsewhere.replace_all(&write(kernel, choices)?, "").into_owned();
    host.bindings.iter_mut().for_each(|it| it.index = it.binding);
    let Some(push) = host.push_constants else { return Ok(source) };
    let parameter = Regex::new(r"(constant \w+& \w+ \[\[buffer\()\d+")?;
    parameter.find(&source).context("there are no push constants")?;
    Ok(parameter.replace(&source, format!("${{1}}{}", push.index)).into_owned())
}
