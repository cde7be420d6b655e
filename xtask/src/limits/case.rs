//! A row of the tables of cases, and what its input is made of.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Result;

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;
pub const TIB: u64 = 1 << 40;

pub struct Case {
    pub name: &'static str,
    /// Each gives an input. The first is near the limit, and any others are far past it.
    pub sizes: &'static [u64],
    /// What the error has to say.
    pub phrase: &'static str,
    pub status: i32,
    pub input: fn(u64) -> Input,
}

/// A command line, and the files that it reads.
pub struct Input {
    arguments: String,
    /// Each name, the first bytes, and the length up to which zeros follow them.
    files: Vec<(String, Vec<u8>, u64)>,
}

pub const fn case(
    name: &'static str,
    sizes: &'static [u64],
    phrase: &'static str,
    input: fn(u64) -> Input,
) -> Case {
    Case { name, sizes, phrase, status: 2, input }
}

impl Case {
    /// The limit is one of SPIR-V's own, so the kernel is wrong.
    pub const fn invalid(self) -> Self {
        Self { status: 1, ..self }
    }
}

pub fn spirula(arguments: impl Into<String>) -> Input {
    Input { arguments: arguments.into(), files: Vec::new() }
}

impl Input {
    pub fn flags(self, flags: &str) -> Self {
        Self { arguments: format!("{} {flags}", self.arguments), ..self }
    }

    pub fn file(self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.sparse(name, contents, 0)
    }

    /// A file whose zeros take no room on the disk.
    pub fn sparse(mut self, name: &str, start: impl Into<Vec<u8>>, length: u64) -> Self {
        self.files.push((name.into(), start.into(), length));
        self
    }

    /// Gives the arguments.
    pub fn write(self, folder: &Path) -> Result<String> {
        fs::create_dir_all(folder)?;
        for (name, start, length) in self.files {
            let mut file = File::create(folder.join(name))?;
            file.write_all(&start)?;
            file.set_len(length.max(start.len() as u64))?;
        }
        Ok(self.arguments)
    }
}

pub fn times(count: u64, text: &str) -> String {
    text.repeat(count as usize)
}

/// Separated by commas.
pub fn list(count: u64, item: &str) -> String {
    times(count - 1, &format!("{item}, ")) + item
}

pub fn nest(depth: u64, open: &str, middle: &str, close: &str) -> String {
    times(depth, open) + middle + &times(depth, close)
}

/// A line for each number below `count`, with that number for `$i` and the next one for `$j`.
pub fn lines(count: u64, pattern: &str) -> String {
    let line = |i: u64| pattern.replace("$i", &i.to_string()).replace("$j", &(i + 1).to_string());
    (0..count).map(|i| line(i) + "\n").collect()
}
