//! The programs that spirula is compared with, installed from conda-forge outside the tree.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Install lavapipe, glslang, SPIRV-Tools and the other peers in your cache folder, with micromamba
#[derive(clap::Args)]
pub struct Args {
    /// The environments to install [default: all]
    #[arg(value_parser = ALL.map(|peer| peer.name))]
    names: Vec<String>,
}

/// A conda environment.
pub struct Peer {
    name: &'static str,
    packages: &'static [&'static str],
}

/// Mesa's CPU Vulkan driver, the Vulkan loader, and Python with NumPy.
pub const LAVAPIPE: Peer = Peer {
    name: "lavapipe",
    packages: &[
        "mesa-lavapipe",
        "libvulkan-loader",
        "libvulkan-headers",
        "glslang",
        "spirv-headers",
        "spirv-tools",
        "python>=3.11",
        "numpy",
    ],
};

/// With AVX2.
pub const LAVAPIPE_SUBGROUP_SIZE: u32 = 8;

/// glslang, glslc and SPIRV-Tools, in newer versions than can be installed beside lavapipe.
pub const TOOLS: Peer =
    Peer { name: "tools", packages: &["shaderc=2026.3", "glslang=16.6", "spirv-tools=2026.4"] };

/// `vulkaninfo` and the validation layer, with their own loader.
pub const VALIDATION: Peer =
    Peer { name: "validation", packages: &["vulkan-tools", "vulkan-validation-layers"] };

/// What builds llama.cpp.
pub const CMAKE: Peer = Peer { name: "cmake", packages: &["cmake", "ninja"] };

const ALL: [Peer; 4] = [LAVAPIPE, TOOLS, VALIDATION, CMAKE];

pub fn run(Args { names }: Args) -> Result<()> {
    let is_wanted = |peer: &Peer| names.is_empty() || names.iter().any(|name| name == peer.name);
    for peer in ALL.into_iter().filter(is_wanted) {
        let folder = peer.location()?;
        if !peer.is_installed(&folder) {
            peer.install(&folder)?;
        }
        println!("{}: {}", peer.name, peer.folder()?.display());
    }
    Ok(())
}

/// Where everything that is fetched is kept.
pub fn cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder: set HOME")?.join("spirula"))
}

/// The Python with NumPy.
pub fn python() -> Result<PathBuf> {
    Ok(LAVAPIPE.folder()?.join("bin/python"))
}

/// A `PATH` on which the programs of this folder come first.
pub fn path_from(folder: &Path) -> Result<OsString> {
    let others = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&others)))?)
}

/// Makes lavapipe a command's only Vulkan device, with its shader cache off.
pub fn use_lavapipe(command: &mut Command, threads: Option<u32>) -> Result<()> {
    let folder = LAVAPIPE.folder()?;
    let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH);
    command
        .env("LD_LIBRARY_PATH", folder.join("lib"))
        .env("VK_DRIVER_FILES", folder.join(manifest))
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .env_remove("SPIRULA_VULKAN_DEVICE")
        .envs(threads.map(|threads| ("LP_NUM_THREADS", threads.to_string())));
    Ok(())
}

impl Peer {
    /// The environment's folder. It is an error if it has not been installed.
    pub fn folder(&self) -> Result<PathBuf> {
        let folder = self.location()?;
        ensure!(
            self.is_installed(&folder),
            "{} is not installed in {}: run `cargo xtask peers`",
            self.name,
            folder.display()
        );
        Ok(folder)
    }

    fn location(&self) -> Result<PathBuf> {
        Ok(cache()?.join("peers").join(self.name))
    }

    /// conda writes `NAME-VERSION-BUILD.json` once a package is in place.
    fn is_installed(&self, folder: &Path) -> bool {
        let entries = folder.join("conda-meta").read_dir().into_iter().flatten().flatten();
        let records: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
        self.packages.iter().all(|package| {
            let start = match package.split_once(">=") {
                Some((name, _)) => format!("{name}-"),
                None => package.replace('=', "-"),
            };
            records.iter().any(|record| record.starts_with(&start))
        })
    }

    fn install(&self, folder: &Path) -> Result<()> {
        let status = Command::new("micromamba")
            .args([
                "create",
                "--yes",
                "--override-channels",
                "--channel",
                "conda-forge",
                "--prefix",
            ])
            .arg(folder)
            .args(self.packages)
            .status()
            .context("cannot run micromamba, which installs the peers: put it on your PATH")?;
        ensure!(status.success(), "micromamba could not install {}", self.name);
        Ok(())
    }
}
