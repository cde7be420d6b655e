//! Uses an installed spirula from an empty home folder, with nothing of the checkout in reach.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::peers::LAVAPIPE;
use crate::runner::executable;

pub struct Trial {
    home: TempDir,
    programs: PathBuf,
    /// The README's first commands, each followed by its output.
    examples: Vec<String>,
}

impl Trial {
    pub fn new(programs: &Path, readme: &str) -> Result<Self> {
        let first = |language| {
            let block = readme.split("```").find_map(|block| block.strip_prefix(language));
            block.with_context(|| format!("the README has no block of {language}"))
        };
        let (home, kernel) = (TempDir::with_prefix("chez Zoé ")?, first("glsl")?.trim_start());
        let name = kernel.split_whitespace().nth(1).context("the kernel has no name")?;
        fs::write(home.path().join(name), kernel)?;
        let examples = first("console")?.split("\n$ ").skip(1).map(str::to_owned).collect();
        Ok(Self { home, programs: programs.into(), examples })
    }

    fn shell(&self, line: &str) -> Result<Command> {
        let path =
            std::env::join_paths([&self.programs, Path::new("/usr/bin"), Path::new("/bin")])?;
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1; {line}")).current_dir(self.home.path());
        shell.env_clear().env("HOME", self.home.path()).env("PATH", path);
        Ok(shell)
    }

    pub fn readme(&self) -> Result<()> {
        for example in &self.examples {
            let (line, shown) = example.split_once('\n').context("a command has no output")?;
            let said = String::from_utf8(self.shell(line)?.output()?.stdout)?;
            let [got, want] =
                [&said, shown].map(|text| text.lines().filter(|it| !it.ends_with(" ms")));
            ensure!(got.eq(want), "`{line}` says:\n{said}");
        }
        ensure!(self.home.path().join(".cache/spirula/kernels").is_dir(), "no code was cached");
        self.expect(&mut self.shell("spirula doctor")?, 0, "built in")
    }

    pub fn missing_driver(&self) -> Result<()> {
        self.expect(&mut self.shell("spirula exec -- true")?, 2, "-p spirula-driver")
    }

    /// Through Khronos's loader.
    pub fn driver(&self) -> Result<()> {
        let mut shell = self.shell("spirula exec --check -- \"$0\"")?;
        shell.arg(client()?).env("LD_LIBRARY_PATH", LAVAPIPE.folder()?.join("lib"));
        self.expect(&mut shell, 1, "error[hazard]")
    }

    /// The package's tests include the README's Python.
    pub fn python(&self, clone: &Path) -> Result<()> {
        self.expect(self.shell("pytest -q \"$0\"")?.arg(clone.join("python/tests")), 0, " passed")
    }

    fn expect(&self, command: &mut Command, status: i32, phrase: &str) -> Result<()> {
        let done = command.output()?;
        let said = String::from_utf8_lossy(&done.stdout);
        ensure!(
            done.status.code() == Some(status) && said.contains(phrase),
            "{}:\n{said}",
            done.status
        );
        Ok(())
    }
}

/// The example that lacks a barrier.
fn client() -> Result<PathBuf> {
    executable(Command::new(env!("CARGO")).args([
        "build",
        "--workspace",
        "--example",
        "missing-barrier",
    ]))
}
