//! Replays MoltenVK's report 2793, in which seven of nine kernels seemed to lose their stores. Its tests
//! had a barrier between the dispatch and the copy of its results only for the two that passed.

#[path = "../../../examples/missing-barrier/vulkan.rs"]
mod vulkan;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use ash::vk::{AccessFlags as Access, PipelineStageFlags as Stage};
use serde_json::Value;
use spirula_job::Job;
use spirula_spirv::Module;

use self::vulkan::Gpu;
use super::{validated, with_loader};
use crate::runner::Runner;

const WITH_BARRIER: [&str; 2] = ["q8_gemv_cls", "rope_kv_cls"];
const KERNELS: usize = 9;
const HALVES: &str = "#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) writeonly buffer Words { uint words[]; };
    layout(push_constant) uniform Push { uint first; };
    void main() { words[first + gl_GlobalInvocationID.x] = first; }";

/// A Vulkan client, which prints what came of each kernel
#[derive(clap::Args)]
pub struct Args {
    cases: PathBuf,
    /// Give all the kernels their barrier
    #[arg(long)]
    mended: bool,
}

pub fn judge(spirula: &Path, cases: &Path, folder: &Path) -> Result<()> {
    let report = folder.join("report.json");
    let client = |flags: &[&str], is_mended: bool| -> Result<_> {
        let mut command = Command::new(spirula);
        command
            .arg("exec")
            .args(flags)
            .arg("--report")
            .arg(&report)
            .arg("--")
            .arg(std::env::current_exe()?);
        command.arg("replay").arg(cases).args(is_mended.then_some("--mended"));
        Ok(command)
    };
    let having = |text: &str, verdict: &str| -> BTreeSet<String> {
        text.lines()
            .filter_map(|line| Some(line.strip_suffix(verdict)?.trim().to_owned()))
            .collect()
    };
    let errors = || -> Result<Vec<Value>> {
        let report: Value = serde_json::from_slice(&fs::read(&report)?)?;
        let findings = report["findings"].as_array().context("the report has no findings")?;
        Ok(findings.iter().filter(|it| it["severity"] == "error").cloned().collect())
    };

    let text = validated(&mut client(&["--check", "--reorder"], true)?)?;
    let all = having(&text, "right");
    ensure!(all.len() == KERNELS && errors()?.is_empty(), "with the barriers:\n{text}");
    let seven =
        BTreeSet::from_iter(all.into_iter().filter(|name| !WITH_BARRIER.contains(&name.as_str())));

    let text =
        String::from_utf8(with_loader(&mut client(&["--reorder"], false)?)?.output()?.stdout)?;
    ensure!(
        having(&text, "untouched") == seven && having(&text, "right").len() == WITH_BARRIER.len(),
        "reordered:\n{text}"
    );

    let status = with_loader(&mut client(&["--check"], false)?)?.output()?.status;
    let blamed = |it: &Value| {
        Some(
            it["message"]
                .as_str()
                .filter(|_| it["kind"] == "hazard")?
                .rsplit('`')
                .nth(1)?
                .to_owned(),
        )
    };
    let blamed: Option<BTreeSet<_>> = errors()?.iter().map(blamed).collect();
    ensure!(
        status.code() == Some(1) && blamed.as_ref() == Some(&seven),
        "the hazards are those of {blamed:?}"
    );
    println!(
        "{} kernels have a hazard and read back untouched when reordered; with barriers all {KERNELS} are clean and right",
        seven.len()
    );
    Ok(())
}

pub fn run(args: Args) -> Result<()> {
    let gpu = Gpu::open().map_err(|cause| anyhow!(cause))?;
    for job in Runner::jobs(&args.cases)?.iter().filter(|job| job.name.ends_with("_cls")) {
        let has_barrier = args.mended || WITH_BARRIER.contains(&job.name.as_str());
        println!(
            "{} {}",
            job.name,
            replay(&gpu, &job.name, &job.file, has_barrier).map_err(|cause| anyhow!(cause))?
        );
    }
    fill_halves(&gpu).map_err(|cause| anyhow!(cause))
}

/// The buffers for the results start as copies of the kernel's own.
fn replay(gpu: &Gpu, name: &str, file: &Path, has_barrier: bool) -> vulkan::Result<&'static str> {
    let job = Job::read(file)?;
    let module =
        Module::read(name, &fs::read(&job.kernel.as_ref().ok_or("the job has no kernel")?.value)?)?;
    let mut loaded = job.load(&job.reflect(&spirula_ir::Module::import(&module)?)?)?;
    loaded.buffers.iter().zip(0..).try_for_each(|(it, at)| {
        it.slot
            .filter(|it| it.descriptor.binding == at)
            .map(drop)
            .ok_or("the bindings are out of order")
    })?;
    let (push, groups) = (loaded.dispatch()?.push, loaded.groups);
    let pipeline =
        gpu.pipeline(name, &module.to_words(), loaded.buffers.len() as u32, push.len() as u32)?;
    let pair = |it: &spirula_job::LoadedBuffer| {
        Ok((gpu.buffer("", &it.contents.bytes)?, gpu.buffer("readback", &it.contents.bytes)?))
    };
    let pairs = loaded.buffers.iter().map(pair).collect::<vulkan::Result<Vec<_>>>()?;
    gpu.run(|commands| {
        commands.dispatch(
            &pipeline,
            &Vec::from_iter(pairs.iter().map(|(own, _)| own.whole())),
            &push,
            groups,
        );
        if has_barrier {
            commands.barrier(
                (Stage::COMPUTE_SHADER, Access::SHADER_WRITE),
                (Stage::TRANSFER, Access::TRANSFER_READ),
            );
        }
        pairs
            .iter()
            .zip(&loaded.buffers)
            .filter(|(_, it)| it.is_output)
            .for_each(|((own, readback), _)| commands.copy(own, readback));
        commands
            .barrier((Stage::TRANSFER, Access::TRANSFER_WRITE), (Stage::HOST, Access::HOST_READ));
    })?;
    let (mut is_untouched, mut is_right) = (true, true);
    for (buffer, (_, readback)) in loaded.buffers.iter_mut().zip(&pairs) {
        let bytes = readback.read();
        is_untouched &= *buffer.contents.bytes == bytes;
        buffer.contents.bytes.copy_from_slice(&bytes);
        is_right &= buffer.compare()?.is_none_or(|it| it.mismatches == 0);
    }
    Ok(match (is_untouched, is_right) {
        (true, _) => "untouched",
        (_, true) => "right",
        _ => "wrong",
    })
}

/// Two dispatches that have all of one buffer bound, and need no barrier.
fn fill_halves(gpu: &Gpu) -> vulkan::Result<()> {
    let module = spirula::Compiler::new().compile("halves.comp", HALVES)?;
    let (pipeline, buffer) =
        (gpu.pipeline("halves", module.words(), 1, 4)?, gpu.buffer("both", &[0; 512])?);
    gpu.run(|commands| {
        [0u32, 64].iter().for_each(|first| {
            commands.dispatch(&pipeline, &[buffer.whole()], &first.to_ne_bytes(), [1; 3])
        })
    })
}
