//! Finds a libLLVM on this machine.

use std::cmp::Reverse;
use std::env;
use std::path::PathBuf;

use spirula_base::{Error, Result};

const OLDEST: u32 = 15;

/// Tries `load` on the file that `SPIRULA_LLVM` names, or else on each one found, the newest first.
pub fn first_usable<T>(load: impl Fn(&PathBuf) -> Result<T, String>) -> Result<T> {
    let remedy = format!(
        "install LLVM {OLDEST} or later (on Debian, `apt install libllvm{OLDEST}`), or set SPIRULA_LLVM to its shared library"
    );
    if let Some(path) =
        env::var_os("SPIRULA_LLVM").filter(|path| !path.is_empty()).map(PathBuf::from)
    {
        let unusable = |problem| format!("SPIRULA_LLVM names no usable libLLVM: {problem}");
        return load(&path)
            .map_err(|problem| Error::unsupported(unusable(problem)).with_help(remedy));
    }
    let mut found: Vec<(u32, PathBuf)> =
        folders().into_iter().flat_map(entries).filter_map(with_version).collect();
    found.sort_by_key(|&(version, _)| Reverse(version));
    let usable = found
        .iter()
        .filter(|&&(version, _)| version >= OLDEST)
        .find_map(|(_, path)| load(path).ok());
    usable.ok_or_else(|| Error::unsupported("no libLLVM was found").with_help(remedy))
}

/// The system's library folders, then those of the Rust toolchains, which ship their own.
fn folders() -> Vec<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let mut folders =
        Vec::from([&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from));
    folders.extend(env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths));
    folders.extend(env::var_os("CONDA_PREFIX").map(|prefix| PathBuf::from(prefix).join("lib")));
    let built_with = option_env!("RUSTUP_HOME").map(PathBuf::from);
    let rustups = [
        env::var_os("RUSTUP_HOME").map(PathBuf::from),
        env::home_dir().map(|home| home.join(".rustup")),
        built_with,
    ];
    let toolchains =
        rustups.into_iter().flatten().flat_map(|rustup| entries(rustup.join("toolchains")));
    // A nightly toolchain's LLVM may be one that was never released.
    let released = toolchains.filter(|toolchain| !toolchain.to_string_lossy().contains("nightly-"));
    folders.extend(released.map(|toolchain| toolchain.join("lib")));
    folders
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn with_version(path: PathBuf) -> Option<(u32, PathBuf)> {
    let name = path.file_name()?.to_str()?;
    let rest = name.strip_prefix("libLLVM.so.").or(name.strip_prefix("libLLVM-"))?;
    Some((rest.split(['.', '-']).next()?.parse().ok()?, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_every_usual_name() {
        let version = |name: &str| with_version(name.into()).map(|(version, _)| version);
        assert_eq!(version("/lib/libLLVM-15.so.1"), Some(15));
        assert_eq!(version("libLLVM.so.22.1-rust-1.95.0-stable"), Some(22));
        assert_eq!(version("libLLVMSPIRVLib.so.23.1"), None);
    }
}
