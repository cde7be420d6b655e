//! Tries the driver with the Khronos loader, its validation layer and the peer's own runner.

pub mod replay;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::peers::{self, LAVAPIPE, VALIDATION};
use crate::runner::{Runner, build_driver, output};

const LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// Run vulkaninfo, the peer's workloads, a replay of missing barriers and the driver's tests through the Vulkan loader
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds peer.py and make_cases.py
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// How long eight threads stress the driver
    #[arg(long, default_value_t = 60)]
    seconds: u32,
    /// Use this program and the driver beside it, instead of building them
    #[arg(long, value_name = "FILE")]
    spirula: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let (spirula, folder) =
        (args.spirula.map_or_else(build_driver, Ok)?.canonicalize()?, TempDir::new()?);
    let (manifest, cases) = (folder.path().join("driver.json"), folder.path().join("cases"));
    fs::write(&manifest, output(Command::new(&spirula).args(["exec", "--manifest"]))?)?;
    let python = |script: &str| -> Result<_> {
        let (prefix, mut command) = (LAVAPIPE.folder()?, Command::new(peers::python()?));
        command
            .arg(args.peer.join(script))
            .env("PATH", peers::path_from(&prefix.join("bin"))?)
            .env("PEER_PREFIX", prefix)
            .env("VK_DRIVER_FILES", &manifest);
        Ok(command)
    };

    for profile in spirula_runtime::Profile::built_in() {
        let mut info = Command::new(VALIDATION.folder()?.join("bin/vulkaninfo"));
        let text = validated(
            info.env("VK_DRIVER_FILES", &manifest).env("SPIRULA_PROFILE", &profile.name),
        )?;
        ensure!(
            text.contains("= spirula"),
            "vulkaninfo does not show the `{}` profile",
            profile.name
        );
    }
    println!("vulkaninfo runs under each profile");

    output(python("make_cases.py")?.arg(&cases).args([
        "--size",
        "small",
        "--subgroup-size",
        "32",
    ]))?;
    let jobs = Runner::jobs(&cases)?;
    jobs.iter().try_for_each(|job| output(python("peer.py")?.arg(&job.file)).map(drop))?;
    println!("peer.py passes {} workloads", jobs.len());

    replay::judge(&spirula, &cases, folder.path())?;

    let tests = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["test", "--quiet", "--workspace", "--test", "vulkan"])
            .current_dir(env!("CARGO_MANIFEST_DIR"));
        cargo
    };
    output(
        with_loader(&mut tests())?
            .env("VK_DRIVER_FILES", &manifest)
            .env("SPIRULA_TEST_LOADER", "1"),
    )?;
    println!("the driver's tests pass under the validation layer");
    output(tests().arg("stress").env("SPIRULA_TEST_SECONDS", args.seconds.to_string()))?;
    println!("eight threads ran for {} s", args.seconds);
    Ok(())
}

fn with_loader(command: &mut Command) -> Result<&mut Command> {
    let prefix = VALIDATION.folder()?;
    let layers: &Path = &prefix.join("share/vulkan/explicit_layer.d");
    Ok(command.env("LD_LIBRARY_PATH", prefix.join("lib")).env("VK_LAYER_PATH", layers))
}

/// The output of a command that has to succeed, and of which the validation layer has nothing to say.
fn validated(command: &mut Command) -> Result<String> {
    let done = with_loader(command)?.env("VK_INSTANCE_LAYERS", LAYER).output()?;
    let text = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    let is_clean = !["Validation Error", "Validation Warning"].iter().any(|it| text.contains(it));
    ensure!(done.status.success() && is_clean, "{command:?} ended with {}:\n{text}", done.status);
    Ok(text)
}
