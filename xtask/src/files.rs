//! Reads files and folders, with their paths in any error.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spirula_glsl::{Options, Target};
use spirula_ir::Module;
use spirula_runtime::Kernel;

/// The checkout.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A folder under `target`.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = Path::new(ROOT).join("target/xtask").join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The files in `folder` that have this extension, in order.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension() == Some(OsStr::new(extension)));
    paths.sort();
    Ok(paths)
}

/// GLSL if its name says so, and otherwise SPIR-V in any form.
pub fn read_kernel(path: &Path, defines: &[(String, String)]) -> Result<Kernel> {
    let (name, bytes) = (path.display().to_string(), read(path)?);
    let options =
        Options { defines: defines.into(), target: Target::vulkan(3), ..Options::default() };
    let module = match path.extension().is_some_and(|it| it == "comp") {
        true => spirula_glsl::compile(&name, &bytes, &options)?.module,
        false => Module::import(&spirula_spirv::Module::read(&name, &bytes)?)?,
    };
    Ok(Kernel { module, spirv: None })
}
