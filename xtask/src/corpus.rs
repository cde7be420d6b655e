//! The SPIR-V modules of the test corpus, as glslang and spirv-as build them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::files::{files, read, read_text, scratch};
use crate::peers;
use crate::runner::output;

/// The name, the content and the row of a file in a set's `INDEX.tsv`.
type Indexed = (String, Vec<u8>, Vec<String>);

#[derive(clap::Args)]
pub struct Corpus {
    /// The corpus: a folder with `glslang`, `amber` and `spirv-cross`, and `reference` beside it
    #[arg(long, value_name = "DIR")]
    corpus: PathBuf,
}

/// One module. Its files are kept under `target`, so that it is built only once.
pub struct Sample {
    pub name: String,
    pub binary: PathBuf,
    /// The assembly that the module was written in, if it was.
    pub assembly: Option<PathBuf>,
    /// What `glslang -H` printed from `// Module Version` on, if the module was written in GLSL.
    pub listing: Option<PathBuf>,
    /// What glslang or spirv-as was given, apart from the files.
    pub flags: String,
}

/// How to build a [`Sample`].
#[derive(Hash)]
struct Recipe {
    name: String,
    source: Vec<u8>,
    is_assembly: bool,
    flags: String,
}

impl Corpus {
    pub fn reference(&self) -> PathBuf {
        self.corpus.join("../reference")
    }

    pub fn samples(&self) -> Result<Vec<Sample>> {
        let mut recipes = Vec::new();
        for (name, source, row) in self.indexed("glslang")? {
            if row[1] == "ok" {
                recipes.push(Recipe { name, source, is_assembly: false, flags: row[2].clone() });
            }
        }
        for (name, source, row) in self.indexed("spirv-cross")? {
            recipes.push(Recipe::new(name, source, row[1] == "SPIRV-ASM", &row[2]));
        }
        for (name, source, row) in self.indexed("amber")? {
            recipes.extend(amber_shaders(&name, &String::from_utf8(source)?, &row[3]));
        }
        for path in files(&self.reference().join("llm-kernels"), "spvasm")? {
            let name = format!("reference/{}", path.file_name().unwrap_or_default().display());
            recipes.push(Recipe {
                name,
                source: read(&path)?,
                is_assembly: true,
                flags: String::new(),
            });
        }
        for path in files(&self.reference().join("listings"), "comp")? {
            let name = format!("reference/{}", path.file_name().unwrap_or_default().display());
            let listing = read(&path.with_extension("comp.out"))?;
            let version = spirula_spirv::Module::read(&name, &listing)?.version();
            let flags = format!("-V --target-env spirv{version} --amb --aml -Od --keep-uncalled");
            recipes.push(Recipe { name, source: read(&path)?, is_assembly: false, flags });
        }
        recipes.par_iter().map(|recipe| recipe.build().context(recipe.name.clone())).collect()
    }

    /// The files of LLVM IR.
    pub fn llvm_files(&self) -> Result<Vec<Indexed>> {
        let mut files = [self.indexed("igc")?, self.indexed("llvm-spirv")?].concat();
        files.retain(|file| file.0.ends_with(".ll"));
        Ok(files)
    }

    pub fn indexed(&self, set: &str) -> Result<Vec<Indexed>> {
        let index = read_text(&self.corpus.join(set).join("INDEX.tsv"))?;
        let file = |line: &str| {
            let row: Vec<_> = line.split('\t').map(str::to_owned).collect();
            ensure!(row.len() > 3, "{set}/INDEX.tsv has a short row: {line}");
            let name = format!("{set}/{}", row[0]);
            Ok((name.clone(), read(&self.corpus.join(name))?, row))
        };
        index.lines().skip(1).map(file).collect()
    }
}

/// The shaders between `SHADER compute NAME LANGUAGE` and `END`.
fn amber_shaders(name: &str, script: &str, version: &str) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    let mut lines = script.lines();
    while let Some(line) = lines.next() {
        if let ["SHADER", _, shader, language, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
        {
            let source: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "END").collect();
            let (name, source) = (format!("{name}#{shader}"), source.join("\n").into());
            recipes.push(Recipe::new(name, source, language == "SPIRV-ASM", version));
        }
    }
    recipes
}

impl Recipe {
    fn new(name: String, source: Vec<u8>, is_assembly: bool, version: &str) -> Self {
        let flags = match is_assembly {
            true => format!("--target-env spv{version}"),
            false => format!("-V --target-env spirv{version} --amb --aml"),
        };
        Self { name, source, is_assembly, flags }
    }

    fn build(&self) -> Result<Sample> {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let folder = scratch("corpus")?.join(format!("{:016x}", hasher.finish()));
        let source = if self.is_assembly { "kernel.spvasm" } else { "kernel.comp" };
        let (binary, listing) = (folder.join("kernel.spv"), folder.join("kernel.out"));
        if !binary.exists() {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(source), &self.source)?;
            let mut command = tool(if self.is_assembly { "spirv-as" } else { "glslang" })?;
            command.current_dir(&folder).args(self.flags.split_whitespace());
            let printed = output(
                command.args((!self.is_assembly).then_some("-H")).args([source, "-o", "new"]),
            )?;
            fs::write(&listing, from_header(&printed))?;
            fs::rename(folder.join("new"), &binary)?;
        }
        let assembly = self.is_assembly.then(|| folder.join(source));
        Ok(Sample {
            name: self.name.clone(),
            binary,
            assembly,
            listing: (!self.is_assembly).then_some(listing),
            flags: self.flags.clone(),
        })
    }
}

/// A listing without the file names and warnings before it.
fn from_header(listing: &[u8]) -> &[u8] {
    let start = (0..listing.len()).find(|&at| listing[at..].starts_with(b"// Module Version"));
    &listing[start.unwrap_or(0)..]
}

/// A program of glslang or SPIRV-Tools.
pub fn tool(name: &str) -> Result<Command> {
    static FOLDER: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    if FOLDER.get().is_none() {
        _ = FOLDER.set(peers::TOOLS.folder()?);
    }
    Ok(Command::new(FOLDER.wait().join("bin").join(name)))
}
