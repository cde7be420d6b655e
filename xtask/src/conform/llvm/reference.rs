//! The reference kernel: its own `CHECK` lines, and what it computes before and after resolution.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirula::{Engine, EngineKind, Job};

use super::{Report, llvm, read_module, verify};
use crate::corpus::Corpus;
use crate::files::scratch;
use crate::runner::output;

pub(super) fn check(report: &mut Report, corpus: &Corpus) -> Result<()> {
    let kernel = corpus.reference().join("llvm/element_wise_ops_8x16x32.ll").canonicalize()?;
    let resolve = |size| {
        verify(
            &format!("reference-{size}.ll"),
            &read_module(&kernel)?.resolve_matrices(Some(size))?.text,
        )
    };
    let (for_16, for_32) = (resolve(16)?, resolve(32)?);
    report.count(
        "reference kernels resolve to what their CHECK lines ask",
        [("reference", ())],
        |()| output(llvm("FileCheck")?.arg(&kernel).arg("--input-file").arg(&for_16)).map(drop),
    );
    let runs = [
        ("original-16", (&kernel, 16)),
        ("original-32", (&kernel, 32)),
        ("resolved-16", (&for_16, 16)),
        ("resolved-32", (&for_32, 32)),
    ];
    let runs = runs.map(|(name, (kernel, size))| (name, (name, kernel, size)));
    let title = "runs of it give C = 2(C + A·B) on both CPU engines, and are clean under check";
    report.count(title, runs, |&(name, kernel, size)| {
        let job = Job::load(write_job(name, kernel, size)?)?;
        for kind in [EngineKind::Interpreter, EngineKind::Jit] {
            let engine = Engine::new(kind)?;
            let outcome = job.run(&engine)?;
            ensure!(engine.kind() == kind && outcome.passed(), "{kind:?}: {outcome}");
        }
        let checked = job.check()?;
        ensure!(checked.findings().is_empty(), "{:?}", checked.findings());
        Ok(())
    });
    Ok(())
}

/// A is 16 by 64, and B is 64 by 32 with four rows packed into one.
fn write_job(name: &str, kernel: &Path, size: u32) -> Result<PathBuf> {
    let mut random = SmallRng::seed_from_u64(size.into());
    let [a, b] = [16 * 64, 64 * 32]
        .map(|count| Vec::from_iter((0..count).map(|_| random.random_range(0..256))));
    let c = Vec::from_iter((0..16 * 32).map(|_| random.random_range(-1000..1000)));
    let product = |row: usize, column: usize| -> i32 {
        (0..64).map(|k| a[row * 64 + k] * b[k / 4 * 128 + column * 4 + k % 4]).sum()
    };
    let expected = Vec::from_iter((0..16 * 32).map(|at| 2 * (c[at] + product(at / 32, at % 32))));
    let accessor =
        |name| format!("{{ buffer = '{name}' }}, {{ u64 = [0, 0] }}, {{ u64 = [0, 0] }}");
    let text = format!(
        "kernel = {kernel:?}\ngroups = [2, 2, 1]\nlocal_size = [{size}, 1, 1]\nsubgroup_size = {size}
args = [{}, {{ u64 = {size} }}, {}, {}]
buffer = [
    {{ name = 'a', dtype = 'u8', data = {a:?} }},
    {{ name = 'b', dtype = 'u8', data = {b:?} }},
    {{ name = 'c', dtype = 'i32', data = {c:?}, expect = {expected:?} }},
]\n",
        accessor("c"),
        accessor("a"),
        accessor("b"),
    );
    let path = scratch("llvm")?.join(name).with_extension("toml");
    fs::write(&path, text)?;
    Ok(path)
}
