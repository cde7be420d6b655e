//! Builds llama.cpp's programs with its own CMake, once for each compiler of shaders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::source;
use crate::peers::{self, CMAKE, LAVAPIPE, TOOLS};
use crate::runner::output;

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/llama");

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Compiler {
    Spirula,
    Glslc,
}

pub struct Built {
    programs: PathBuf,
    /// Holds the Vulkan back end with the chosen compiler's shaders.
    libraries: PathBuf,
}

impl Built {
    pub fn new(spirula: &Path, compiler: Compiler, program: &str) -> Result<Self> {
        // The build remembers the compiler's path, so that has to stay the same.
        let own = peers::cache()?.join("llama/build");
        let shim = own.join("glslc");
        fs::create_dir_all(&own)?;
        _ = fs::remove_file(&shim);
        std::os::unix::fs::symlink(spirula, &shim)?;
        forget_shaders_older_than(spirula, &own)?;
        let programs = build(&own, &shim, program)?;
        let libraries = match compiler {
            Compiler::Spirula => programs.clone(),
            Compiler::Glslc => build(
                &own.with_file_name("build-glslc"),
                &TOOLS.folder()?.join("bin/glslc"),
                "ggml-vulkan",
            )?,
        };
        Ok(Self { programs, libraries })
    }

    pub fn path(&self, program: &str) -> PathBuf {
        self.programs.join(program)
    }

    /// Has whatever a command starts take the first device, even if that is a CPU, and name its pipelines.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("LD_LIBRARY_PATH", &self.libraries)
            .envs([("GGML_VK_VISIBLE_DEVICES", "0"), ("GGML_VK_DEBUG_MARKERS", "1")])
    }
}

/// llama.cpp's build does not know that its shaders depend on their compiler.
fn forget_shaders_older_than(compiler: &Path, folder: &Path) -> Result<()> {
    let changed = compiler.metadata()?.modified()?;
    let generated = fs::read_dir(folder.join("llama.cpp/ggml/src/ggml-vulkan"));
    for entry in generated.into_iter().flatten() {
        let path = entry?.path();
        if path.to_string_lossy().ends_with(".comp.cpp") && path.metadata()?.modified()? < changed {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Gives the folder of the programs and libraries.
fn build(folder: &Path, glslc: &Path, target: &str) -> Result<PathBuf> {
    eprintln!("building {target} in {}", folder.display());
    let (tools, source) = (CMAKE.folder()?.join("bin"), source::checkout()?);
    let settings = [
        ("LLAMA", source),
        ("CMAKE_BUILD_TYPE", "Release".into()),
        ("CMAKE_MAKE_PROGRAM", tools.join("ninja")),
        ("CMAKE_PREFIX_PATH", LAVAPIPE.folder()?),
        ("Vulkan_GLSLC_EXECUTABLE", glslc.into()),
    ];
    // The generator of the shaders is a project of its own, which looks for Ninja again.
    let path = peers::path_from(&tools)?;
    let cmake = || {
        let mut command = Command::new(tools.join("cmake"));
        command.env("PATH", &path);
        command
    };
    let definitions = settings.map(|(name, value)| format!("-D{name}={}", value.display()));
    output(cmake().args(["-G", "Ninja", "-S", PROJECT, "-B"]).arg(folder).args(definitions))?;
    output(cmake().arg("--build").arg(folder).args(["--target", target]))?;
    Ok(folder.join("bin"))
}
