//! Installs spirula in each way that the manual gives, and tries each as a newcomer would.

mod trial;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use self::trial::Trial;
use crate::files::ROOT;
use crate::peers;
use crate::runner::output;

/// Install the last commit in each way, outside the checkout, and run the README's example
#[derive(clap::Args)]
pub struct Args {
    /// [default: all]
    routes: Vec<Route>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Route {
    /// `cargo install --git`
    CargoGit,
    /// `cargo package`, and `cargo install` of what that makes
    Crates,
    /// `pip wheel`, and `pip install` of that
    Wheel,
    /// `pip install git+URL`
    PipGit,
    /// The archive of `cargo xtask dist`
    Archive,
}

struct Site {
    folder: PathBuf,
    clone: PathBuf,
    /// Shared, so that the dependencies are built once.
    target: PathBuf,
}

pub fn run(Args { routes }: Args) -> Result<()> {
    for &route in if routes.is_empty() { Route::value_variants() } else { &routes } {
        let (scratch, start) = (TempDir::with_prefix("spirula-install-")?, Instant::now());
        let (folder, target) = (scratch.path().to_owned(), peers::cache()?.join("install"));
        let site = Site { clone: folder.join("clone"), folder, target };
        output(Command::new("git").args(["clone", "--quiet", ROOT]).arg(&site.clone))?;
        site.attempt(route).with_context(|| format!("{route:?} does not work"))?;
        println!("{route:?} works ({:.0?})", start.elapsed());
    }
    Ok(())
}

impl Site {
    fn attempt(&self, route: Route) -> Result<()> {
        let url = format!("file://{}", self.clone.display());
        let programs = match route {
            Route::CargoGit => self.cargo_install(&["--locked", "--git", &url, "spirula"])?,
            Route::Crates => self.packaged()?,
            Route::Wheel => self.pip_install(|pip| self.wheel(pip))?,
            Route::PipGit => self.pip_install(|_| Ok(format!("git+{url}").into()))?,
            Route::Archive => self.unpack(&self.archive()?)?,
        };
        let trial = Trial::new(&programs, &fs::read_to_string(self.clone.join("README.md"))?)?;
        trial.readme()?;
        match route {
            Route::CargoGit | Route::Crates => trial.missing_driver(),
            Route::Archive => trial.driver(),
            Route::Wheel | Route::PipGit => trial.driver().and_then(|()| trial.python(&self.clone)),
        }
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("CARGO_TARGET_DIR", &self.target);
        command
    }

    /// Each way to install gives the folder of the program.
    fn cargo_install(&self, arguments: &[&str]) -> Result<PathBuf> {
        output(self.command("cargo").args(["install", "--root", "cargo"]).args(arguments))?;
        Ok(self.folder.join("cargo/bin"))
    }

    /// The packages stand in for those of the registry.
    fn packaged(&self) -> Result<PathBuf> {
        let packages = self.folder.join("packages");
        let mut package = self.command("cargo");
        package.current_dir(&self.clone).env("CARGO_TARGET_DIR", &packages);
        output(package.args(["package", "--no-verify", "--locked", "--exclude-lockfile"]))?;
        let mut arguments = Vec::new();
        for entry in packages.join("package").read_dir()? {
            let path = entry?.path();
            let suffix = concat!("-", env!("CARGO_PKG_VERSION"), ".crate");
            let Some(name) = path.file_name().and_then(|it| it.to_str()?.strip_suffix(suffix))
            else {
                continue;
            };
            let source = self.unpack(&path)?.display().to_string();
            arguments.extend(match name {
                "spirula" => ["--path".into(), source],
                _ => ["--config".into(), format!("patch.crates-io.{name}.path = {source:?}")],
            });
        }
        self.cargo_install(&Vec::from_iter(arguments.iter().map(String::as_str)))
    }

    fn pip_install(&self, package: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
        output(self.command("python3").args(["-m", "venv", "venv"]))?;
        let pip = self.folder.join("venv/bin/pip");
        output(self.command(&pip).args(["install", "pytest", "ml_dtypes"]).arg(package(&pip)?))?;
        Ok(self.folder.join("venv/bin"))
    }

    fn wheel(&self, pip: &Path) -> Result<PathBuf> {
        output(
            self.command(pip)
                .args(["wheel", "--no-deps", "--wheel-dir", "wheels"])
                .arg(&self.clone),
        )?;
        let wheel =
            self.folder.join("wheels").read_dir()?.next().context("there is no wheel")??.path();
        ensure!(
            wheel.to_string_lossy().contains("-abi3-"),
            "{} is not for every Python",
            wheel.display()
        );
        println!("{} has {:.1} MB", wheel.display(), wheel.metadata()?.len() as f64 / 1e6);
        Ok(wheel)
    }

    fn archive(&self) -> Result<PathBuf> {
        let path = output(self.command("cargo").current_dir(&self.clone).args(["xtask", "dist"]))?;
        Ok(self.clone.join(String::from_utf8(path)?.trim_end()))
    }

    /// Gives the one folder of the archive.
    fn unpack(&self, archive: &Path) -> Result<PathBuf> {
        let listing = String::from_utf8(output(self.command("tar").arg("-xvzf").arg(archive))?)?;
        Ok(self.folder.join(listing.split('/').next().unwrap_or_default()))
    }
}
