//! Makes the release archive.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::files::ROOT;
use crate::runner::{build_driver, output};

/// Make the release archive: the program, its driver, completions, the manual and the examples
#[derive(clap::Args)]
pub struct Args {
    /// Where to put it
    #[arg(long, value_name = "DIR", default_value = "target/dist")]
    out: PathBuf,
}

pub fn run(Args { out }: Args) -> Result<()> {
    let name = format!("spirula-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let (program, stage) = (build_driver()?, TempDir::new()?);
    let driver = program.with_file_name(format!("{DLL_PREFIX}spirula_driver{DLL_SUFFIX}"));
    let folder = stage.path().join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    let texts = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];
    output(
        Command::new("cp")
            .current_dir(ROOT)
            .arg("-R")
            .args(texts)
            .args([&program, &driver, &folder]),
    )?;
    for (shell, file) in [("bash", "spirula.bash"), ("zsh", "_spirula"), ("fish", "spirula.fish")] {
        let script = output(Command::new(&program).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    fs::create_dir_all(&out)?;
    let archive = out.join(format!("{name}.tar.gz"));
    output(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(stage.path()).arg(name))?;
    println!("{}", archive.display());
    Ok(())
}
