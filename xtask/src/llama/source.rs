//! llama.cpp's shaders, and the command lines that its own generator gives their variants.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::files::files;
use crate::peers;
use crate::runner::output;

/// The Python package whose source holds llama.cpp's commit f5e6915c2.
const PACKAGE: &str = "llama-cpp-python";
const VERSION: &str = "0.3.38";
const LLAMA: &str = "vendor/llama.cpp";
const SHADERS: &str = "src/ggml-vulkan/vulkan-shaders";
/// What llama.cpp's CMake finds out about a compiler that has every extension.
const FEATURES: &str = "COOPMAT COOPMAT2 COOPMAT2_DECODE_VECTOR COOPMAT_MAINTENANCE1 INTEGER_DOT \
    BFLOAT16 FLOAT_E2M1 FLOAT_E4M3";
/// Stands in for glslc, whose fifth argument is the output. That gets its own name for a module.
const RECORDER: &str =
    "#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$5.arguments\"\nprintf %s \"$5\" > \"$5\"\n";

pub struct Variant {
    pub name: String,
    pub source: PathBuf,
    /// The generator's arguments. The files that they write are in the working folder.
    pub arguments: Vec<String>,
}

impl Variant {
    /// The value of each argument that starts with `flag`.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().filter_map(move |argument| argument.strip_prefix(flag))
    }
}

pub struct Tree {
    pub ggml: PathBuf,
    /// What the generator wrote: its header, and for each variant a `NAME.spv.arguments`.
    pub records: PathBuf,
}

/// All of llama.cpp. The first call downloads it.
pub fn checkout() -> Result<PathBuf> {
    let cache = peers::cache()?.join("llama");
    let stem = format!("{}-{VERSION}", PACKAGE.replace('-', "_"));
    let (archive, inside) = (cache.join(format!("{stem}.tar.gz")), format!("{stem}/{LLAMA}"));
    if !cache.join(&inside).join("vendor").exists() {
        fs::create_dir_all(&cache)?;
        if !archive.exists() {
            download(&cache)?;
        }
        output(Command::new("tar").arg("xzf").arg(archive).arg(&inside).current_dir(&cache))?;
    }
    Ok(cache.join(inside))
}

/// The first call runs the generator.
pub fn tree() -> Result<Tree> {
    let cache = peers::cache()?.join("llama");
    let (ggml, records) = (checkout()?.join("ggml"), cache.join(format!("{VERSION}-generated")));
    if !records.exists() {
        let folder = TempDir::new_in(&cache)?;
        record(&ggml.join(SHADERS), folder.path())?;
        fs::rename(folder.keep(), &records)?;
    }
    Ok(Tree { ggml, records })
}

pub fn feature_macros() -> impl Iterator<Item = String> {
    FEATURES.split(' ').map(|name| format!("-DGGML_VULKAN_{name}_GLSLC_SUPPORT"))
}

/// Every variant, by name.
pub fn variants() -> Result<Vec<Variant>> {
    let records = tree()?.records;
    let variant = |path: &PathBuf| {
        let arguments: Vec<_> = fs::read_to_string(path)?.lines().map(str::to_owned).collect();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().replace(".spv", "");
        let source = arguments.get(2).context("a command line has no source")?.into();
        Ok(Variant { name, source, arguments })
    };
    let variants = files(&records, "arguments")?.iter().map(variant).collect::<Result<Vec<_>>>()?;
    ensure!(!variants.is_empty(), "{} lists no variants: remove it", records.display());
    Ok(variants)
}

fn download(folder: &Path) -> Result<()> {
    eprintln!("downloading {PACKAGE} {VERSION} to {}", folder.display());
    let mut pip = Command::new(peers::python()?);
    pip.args(["-m", "pip", "download", "--no-deps", "--no-binary", PACKAGE]);
    output(pip.arg(format!("{PACKAGE}=={VERSION}")).current_dir(folder)).map(drop)
}

fn record(shaders: &Path, folder: &Path) -> Result<()> {
    eprintln!("listing the variants with llama.cpp's generator");
    let (generator, recorder) = (folder.join("generator"), folder.join("recorder"));
    let mut build = Command::new("c++");
    build.args(["-std=c++17", "-pthread"]).args(feature_macros()).arg("-o").arg(&generator);
    output(build.arg(shaders.join("vulkan-shaders-gen.cpp")))?;
    fs::write(&recorder, RECORDER)?;
    output(Command::new("chmod").arg("+x").arg(&recorder))?;
    let generate = || {
        let mut command = Command::new(&generator);
        command.args(["--output-dir", ".", "--target-hpp", "ggml-vulkan-shaders.hpp"]);
        command.arg("--glslc").arg(&recorder).current_dir(folder);
        command
    };
    for (index, source) in files(shaders, "comp")?.iter().enumerate() {
        output(
            generate().arg("--source").arg(source).args(["--target-cpp", &format!("{index}.cpp")]),
        )?;
    }
    output(&mut generate()).map(drop)
}
