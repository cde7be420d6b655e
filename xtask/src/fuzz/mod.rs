//! The tasks that feed damaged input to spirula, and look for a panic, a hang or a runaway allocation.

pub mod glsl;
mod llvm;
pub mod modules;
pub mod readers;

use std::path::Path;

use anyhow::{Context, Result};

use crate::files::read_text;

/// A figure of this process from `/proc/self/status`.
fn memory_kb(field: &str) -> Result<u64> {
    let status = read_text(Path::new("/proc/self/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    Ok(value
        .and_then(|it| it.strip_suffix("kB"))
        .with_context(|| format!("there is no {field}"))?
        .trim()
        .parse()?)
}
