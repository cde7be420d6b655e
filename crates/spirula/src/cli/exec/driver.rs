//! Finds the driver's library, and has the Vulkan loader take it.

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use spirula_base::{Error, Result};
use spirula_exec::VULKAN_MINOR;
use spirula_job::file_error;

const VARIABLE: &str = "SPIRULA_DRIVER";

/// The one that the variable names, or else the one beside this program.
pub fn library() -> Result<PathBuf> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from) {
        let found = path.canonicalize().map_err(|cause| file_error("open", &path, cause));
        return found
            .map_err(|error| error.with_note(format!("{VARIABLE} names it as the driver")));
    }
    let program = env::current_exe()
        .map_err(|cause| Error::system(format!("cannot find this program: {cause}")))?;
    let path = program.with_file_name(format!(
        "{}spirula_driver{}",
        consts::DLL_PREFIX,
        consts::DLL_SUFFIX
    ));
    if !path.is_file() {
        let error = Error::unsupported(format!("the Vulkan driver is not at {}", path.display()));
        return Err(error
            .with_note("the wheel and the release archive have it, but `cargo install` cannot install a library")
            .with_help(format!(
                "run `cargo build --release -p spirula-driver` in spirula's source, and copy the library there or set {VARIABLE} to it"
            )));
    }
    Ok(path)
}

pub fn manifest() -> Result<String> {
    let library = library()?;
    let path = library
        .to_str()
        .ok_or_else(|| file_error("use", &library, "a manifest holds only paths in UTF-8"))?;
    let driver = json!({ "library_path": path, "api_version": format!("1.{VULKAN_MINOR}.0") });
    Ok(format!("{:#}\n", json!({ "file_format_version": "1.0.0", "ICD": driver })))
}

/// Makes it the only driver. Loaders before 1.3.207 know only the second name.
pub fn choose(command: &mut Command, manifest: &Path) {
    command.envs([("VK_DRIVER_FILES", manifest), ("VK_ICD_FILENAMES", manifest)]);
    for filter in ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"] {
        command.env_remove(filter);
    }
}
