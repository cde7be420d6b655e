//! What a caller can choose.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spirula_base::Error;
use spirula_spirv::Version;

use crate::limits;

#[derive(Clone)]
pub struct Options {
    /// Macros, as names and bodies. A name may have parameters: `SQUARE(x)`.
    pub defines: Vec<(String, String)>,
    pub includes: Arc<dyn Includes>,
    pub target: Target,
    /// Puts lines and the source text in the SPIR-V. The IR always has them.
    pub debug_lines: bool,
    /// Leaves out the variables and constants that no code uses.
    pub optimize: bool,
    /// Gives a resource without a `binding` the lowest free one of its set.
    pub auto_bind: bool,
    /// Keeps the functions that `main` never calls, and does without a `main`.
    pub library: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            defines: Vec::new(),
            includes: Arc::new(Directories::default()),
            target: Target::vulkan(0),
            debug_lines: false,
            optimize: false,
            auto_bind: false,
            library: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub spirv: Version,
}

impl Target {
    /// Vulkan 1.`minor`, with the newest SPIR-V that it takes.
    pub fn vulkan(minor: u8) -> Self {
        Self { spirv: Version::new(1, [0, 3, 5].get(usize::from(minor)).copied().unwrap_or(6)) }
    }
}

pub(crate) fn needs_version(what: &str, version: Version) -> Error {
    let vulkan = (1..3).find(|&minor| Target::vulkan(minor).spirv >= version).unwrap_or(3);
    Error::invalid(format!("{what} needs SPIR-V {version}"))
        .with_help(format!("compile it with --target-env=vulkan1.{vulkan}"))
}

/// An `#include` directive.
#[derive(Clone, Copy, Debug)]
pub struct Include<'a> {
    pub name: &'a str,
    /// Whether the name is in quotes rather than angle brackets.
    pub quoted: bool,
    /// The file that holds the directive.
    pub from: &'a str,
}

/// Finds included files.
pub trait Includes: Send + Sync {
    /// The file's full name and its contents, or `None` if there is no such file.
    fn find(&self, include: Include) -> io::Result<Option<(String, Vec<u8>)>>;
}

/// Looks beside the including file if the name is quoted, and then in these directories.
#[derive(Clone, Debug, Default)]
pub struct Directories(pub Vec<PathBuf>);

impl Includes for Directories {
    fn find(&self, include: Include) -> io::Result<Option<(String, Vec<u8>)>> {
        let beside = Path::new(include.from).parent().filter(|_| include.quoted);
        let directories = beside.into_iter().chain(self.0.iter().map(PathBuf::as_path));
        let mut paths = directories.map(|directory| directory.join(include.name));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        let mut bytes = Vec::new();
        File::open(&path)?.take(limits::SOURCE_BYTES.most + 1).read_to_end(&mut bytes)?;
        Ok(Some((path.to_string_lossy().into_owned(), bytes)))
    }
}
