//! The LLVM IR of the corpus: read, resolved, and held to LLVM's own tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use spirula_llvm::Module;

use super::{Report, same_text};
use crate::corpus::{Corpus, Sample};
use crate::files::{read, scratch};
use crate::runner::output;

mod reference;

/// The files that are not meant to be refused, but are, each with what its refusal must name.
const REFUSED: [(&str, &str); 4] = [
    ("cooperative-matrix-bfloat16.ll", "31 is not a scope"),
    ("cooperative_matrix_apply.ll", "CooperativeMatrixApplyFunctionINTEL"),
    ("cooperative_matrix_checked.ll", "Workgroup scope"),
    ("cooperative_matrix_sycl_half.ll", "Workgroup scope"),
];

pub(super) fn check(report: &mut Report, _: &[Sample], corpus: &Corpus) -> Result<()> {
    let files = corpus.llvm_files()?;
    let all = || files.iter().map(|file| (file.0.as_str(), file));
    report.count("are read, and printed as they were", all(), |(name, text, _)| {
        same_text(Module::read(name, text)?.to_string().as_bytes(), text)
    });
    let refusal = |name: &str| REFUSED.iter().find(|it| name.ends_with(&format!("/{}", it.0)));
    let meant = || all().filter(|(_, (_, _, row))| !row.iter().any(|it| it == "diagnostic"));
    let resolved = || meant().filter(|(name, _)| refusal(name).is_none());
    let title =
        format!("resolve to what LLVM verifies, of the {} that are no diagnostic", meant().count());
    report.count(&title, resolved(), |(name, text, _)| {
        let module = Module::read(name, text)?;
        // One that requires a size has only that.
        let sizes = match String::from_utf8_lossy(text).contains("!intel_reqd_sub_group_size") {
            true => vec![None],
            false => vec![Some(8), Some(16), Some(32)],
        };
        sizes
            .into_iter()
            .try_for_each(|size| verify(name, &module.resolve_matrices(size)?.text).map(drop))
    });
    let refused = meant().filter(|(name, _)| refusal(name).is_some());
    report.count("of the rest are refused with the construct named", refused, |(name, text, _)| {
        let Err(error) = Module::read(name, text)?.resolve_matrices(Some(16)) else {
            bail!("it was resolved");
        };
        let is_named = refusal(name).is_some_and(|it| error.message().contains(it.1));
        ensure!(is_named && error.place().is_some_and(|it| it.line.is_some()), "{error}");
        Ok(())
    });
    let kernels = resolved().filter(|(_, (_, _, row))| !row.iter().any(|it| it == "fragment"));
    report.count("kernels become valid SPIR-V once resolved", kernels, |(name, text, _)| {
        let resolved = Module::read(name, text)?.resolve_matrices(Some(16))?.text;
        Ok(Module::read(name, resolved.as_bytes())?.to_spirv().map(drop)?)
    });
    reference::check(report, corpus)
}

/// Has LLVM verify a resolved module, and gives the file that holds it.
fn verify(name: &str, text: &str) -> Result<PathBuf> {
    for spelling in ["spirv.CooperativeMatrix", "spirv.JointMatrix", "intel.joint_matrix"] {
        ensure!(!text.contains(spelling), "it still mentions {spelling}");
    }
    let path = scratch("llvm")?.join(name.replace('/', "-"));
    fs::write(&path, text)?;
    output(llvm("opt")?.args(["-passes=verify", "-disable-output"]).arg(&path))?;
    Ok(path)
}

/// A program of Debian's llvm-22 or llvm-22-tools.
fn llvm(name: &str) -> Result<Command> {
    let program = Some(Path::new("/usr/lib/llvm-22/bin").join(name)).filter(|it| it.exists());
    Ok(Command::new(
        program
            .with_context(|| format!("there is no {name}: install llvm-22 and llvm-22-tools"))?,
    ))
}

fn read_module(path: &Path) -> Result<Module> {
    Ok(Module::read(&path.display().to_string(), &read(path)?)?)
}
