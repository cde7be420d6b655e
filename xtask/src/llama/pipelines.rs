//! The pipelines that `ggml-vulkan.cpp` makes of llama.cpp's shaders, found by running that code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::source::{self, Tree};
use crate::files::files;
use crate::peers::LAVAPIPE;
use crate::runner::output;

const PROGRAM: &str = include_str!("../../llama/pipelines.cpp");
/// Where a pipeline's facts are all known, and before anything asks Vulkan for it.
const ANCHOR: &str = "vk_pipeline *ptr = &base_pipeline;";
const RECORD: &str =
    "record(name, spv_data, spv_size, required_subgroup_size, specialization_constants);";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Recorded {
    pub name: String,
    pub variant: String,
    pub subgroup_size: Option<u32>,
    /// By id.
    pub constants: Vec<u32>,
}

/// For a device with subgroups of 32 and these cooperative matrices: `none`, `khr` or `nv2`.
pub fn recorded(matrices: &str) -> Result<BTreeSet<Recorded>> {
    let lines = String::from_utf8(output(Command::new(program(&source::tree()?)?).arg(matrices))?)?;
    let pipeline = |line: &str| {
        let mut words = line.split(' ');
        let mut word = || words.next().with_context(|| format!("`{line}` is too short"));
        let (name, module, size) = (word()?.into(), word()?, word()?.parse()?);
        Ok(Recorded {
            name,
            variant: module.trim_start_matches("./").trim_end_matches(".spv").into(),
            subgroup_size: (size > 0).then_some(size),
            constants: words.map(str::parse).collect::<Result<_, _>>()?,
        })
    };
    lines.lines().map(pipeline).collect()
}

/// Builds it, unless that has been done.
fn program(Tree { ggml, records }: &Tree) -> Result<PathBuf> {
    let (folder, backend) = (records.join("pipelines"), ggml.join("src/ggml-vulkan"));
    let (source, program) = (folder.join("main.cpp"), folder.join("main"));
    if program.exists() && fs::read_to_string(&source)? == PROGRAM {
        return Ok(program);
    }
    eprintln!("building llama.cpp's Vulkan back end, to list its pipelines");
    let original = fs::read_to_string(backend.join("ggml-vulkan.cpp"))?;
    ensure!(original.matches(ANCHOR).count() == 1, "ggml-vulkan.cpp has no one `{ANCHOR}`");
    let include = |file: &PathBuf| format!("#include {file:?}\n");
    fs::create_dir_all(&folder)?;
    _ = fs::remove_file(&program);
    fs::write(
        folder.join("recording.cpp"),
        original.replace(ANCHOR, &format!("{RECORD} {ANCHOR}")),
    )?;
    fs::write(
        folder.join("modules.cpp"),
        String::from_iter(files(records, "cpp")?.iter().map(include)),
    )?;
    fs::write(
        folder.join("ggml-version.h"),
        "#define GGML_VERSION \"\"\n#define GGML_COMMIT \"\"\n#define GGML_VERSION_MAJOR 1\n",
    )?;
    fs::write(&source, PROGRAM)?;
    let headers = [
        &backend,
        &ggml.join("include"),
        &ggml.join("src"),
        records,
        &LAVAPIPE.folder()?.join("include"),
    ]
    .map(|folder: &PathBuf| format!("-I{}", folder.display()));
    let compile = |compiler, source: &Path| {
        let mut command = Command::new(compiler);
        command
            .args(["-w", "-D_GNU_SOURCE", "-ffunction-sections", "-fdata-sections"])
            .args(&headers);
        command.args(source::feature_macros()).arg(source).current_dir(&folder);
        command
    };
    // Its table of types is all that is needed of the rest.
    output(compile("cc", &ggml.join("src/ggml.c")).args(["-c", "-I."]))?;
    let link = [
        "-std=c++17",
        "ggml.o",
        "-no-pie",
        "-Wl,--gc-sections,--unresolved-symbols=ignore-all",
        "-o",
    ];
    output(compile("c++", &source).args(link).arg(&program))?;
    Ok(program)
}
