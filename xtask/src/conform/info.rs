//! `info` on every module, and against glslang's reflection.

use anyhow::{Context, Result, ensure};
use spirula_info::{Block, Info};
use spirula_job::Job;
use spirula_spirv::Module;

use super::Report;
use crate::corpus::{Corpus, Sample, tool};
use crate::files::read;
use crate::runner::output;

pub(super) fn check(report: &mut Report, samples: &[Sample], _: &Corpus) -> Result<()> {
    let named = || samples.iter().map(|sample| (sample.name.as_str(), sample));
    report.count("info describes the module", named(), |sample| info(sample).map(drop));
    let whole: Vec<_> = named().filter(|(_, sample)| !is_beyond_the_ir(sample)).collect();
    report.count(
        "and its reads and writes, but for libraries and descriptor heaps",
        whole.clone(),
        |sample| {
            let info = info(sample)?;
            ensure!(info.addresses.read.is_some(), "{}", info.warnings.join("; "));
            Ok(())
        },
    );
    // Amber's shaders are mostly variants of a few.
    let glsl =
        whole.into_iter().filter(|(name, it)| it.listing.is_some() && !name.starts_with("amber/"));
    report.count("sizes, bindings, offsets and strides are those of glslang -q", glsl, |sample| {
        let mut glslang = tool("glslang")?;
        glslang.args(sample.flags.split_whitespace()).args(["-q", "--reflect-all-block-variables"]);
        glslang.arg(sample.binary.with_extension("comp")).arg("-o");
        let reflection = output(glslang.arg(sample.binary.with_extension("again")))?;
        agrees(&info(sample)?, &String::from_utf8(reflection)?)
    });
    Ok(())
}

fn info(sample: &Sample) -> Result<Info> {
    Ok(Info::of(&Module::read(&sample.name, &read(&sample.binary)?)?, &Job::default())?)
}

fn is_beyond_the_ir(sample: &Sample) -> bool {
    let has_heaps = |info: &Info| info.capabilities.iter().any(|it| it == "DescriptorHeapEXT");
    info(sample).is_ok_and(|info| info.entry_points.is_empty() || has_heaps(&info))
}

/// Checks each line of the reflection that is about a size, a block or one of its own members.
fn agrees(info: &Info, reflection: &str) -> Result<()> {
    let bound = info.bindings.iter().map(|it| (i64::from(it.binding), &it.block));
    let blocks: Vec<(i64, &Block)> =
        bound.chain(info.push_constants.iter().map(|it| (-1, it))).collect();
    let rows = reflection.lines().filter_map(|line| line.split_once(": "));
    let is_block = |fields: &str| field(fields, "numMembers").is_some();
    let block_names: Vec<_> = rows.clone().filter(|row| is_block(row.1)).map(|row| row.0).collect();
    let named = |name: &str| {
        let found = blocks.iter().find(|(_, it)| it.ty.as_deref() == name.split('[').next());
        found.with_context(|| format!("there is no block {name}"))
    };
    for (name, fields) in rows {
        if let Some(axis) = ["X", "Y", "Z"].iter().position(|it| name == format!("Local size {it}"))
        {
            let size = info.entry_points[0].workgroup_size.and_then(|sizes| sizes[axis]);
            ensure!(size == fields.parse().ok(), "{name} is {size:?}, not {fields}");
        } else if is_block(fields) {
            let &(binding, _) = named(name)?;
            ensure!(Some(binding) == field(fields, "binding"), "{name} is at binding {binding}");
        } else if let Some(owner) =
            field(fields, "index").and_then(|it| block_names.get(it as usize))
        {
            let (_, block) = named(owner)?;
            let own = name.strip_prefix(&format!("{}.", block.ty.as_deref().unwrap_or_default()));
            let member = block.members.iter().find(|it| it.name.as_deref() == own.or(Some(name)));
            let Some(member) = member else { continue };
            let ours =
                (Some(member.offset as i64), member.array_strides.last().map(|&it| it as i64));
            let theirs = (field(fields, "offset"), field(fields, "arrayStride"));
            ensure!(ours == theirs, "{name} has the offset and stride {ours:?}, not {theirs:?}");
        }
    }
    Ok(())
}

/// A number in `offset 0, size 1`.
fn field(fields: &str, key: &str) -> Option<i64> {
    fields.split(", ").find_map(|field| field.strip_prefix(key)?.trim().parse().ok())
}
