//! The GLSL compiler, against glslang's modules and errors, and against spirv-val.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use spirula_glsl::{Options, Target};
use spirula_ir::{self as ir, ConstantKind, Type, TypeId};
use spirula_spirv::{Module, Opcode, Version};

use super::Report;
use crate::corpus::{Corpus, Sample, tool};
use crate::files::read;
use crate::runner::output;

pub(super) fn check(report: &mut Report, samples: &[Sample], corpus: &Corpus) -> Result<()> {
    let mut core = BTreeSet::new();
    for set in ["glslang", "spirv-cross", "amber"] {
        let files = corpus.indexed(set)?.into_iter();
        core.extend(files.filter(|(_, _, row)| row.iter().any(|it| it == "core")).map(|it| it.0));
    }
    let in_set = |set: &'static str| {
        let is_wanted = |name: &str| {
            set == "reference" || core.contains(name.split('#').next().unwrap_or(name))
        };
        let wanted =
            |it: &&Sample| it.listing.is_some() && it.name.starts_with(set) && is_wanted(&it.name);
        samples
            .iter()
            .filter(wanted)
            .map(|sample| (sample.name.as_str(), sample))
            .collect::<Vec<_>>()
    };
    report.count(
        "the reference sources give what their listings declare",
        in_set("reference"),
        |sample| {
            let listing = corpus
                .reference()
                .join("listings")
                .join(sample.name.replace("reference/", "") + ".out");
            same_facts(
                declared,
                &compile_sample(sample)?,
                &Module::read("listing", &read(&listing)?)?,
            )
        },
    );
    let sets = ["glslang", "spirv-cross", "amber"];
    for set in sets {
        report.count(
            &format!("{set}: compiles, and is valid wherever glslang's module is"),
            in_set(set),
            |it| valid(it),
        );
    }
    // The IR does not take a module without an entry point.
    let linked =
        sets.into_iter().flat_map(in_set).filter(|(_, sample)| !sample.flags.contains("--no-link"));
    report.count("blocks have glslang's layouts", linked, |sample| {
        same_facts(
            layouts,
            &compile_sample(sample)?,
            &Module::read("glslang", &read(&sample.binary)?)?,
        )
    });

    let mut wrong = corpus.indexed("glslang")?;
    wrong.retain(|(name, _, row)| row[1] == "error" && core.contains(name));
    let mut cases = Vec::new();
    for (name, source, row) in &wrong {
        let baseline =
            corpus.reference().join(format!("../corpus/glslang/baseResults/{}.out", row[0]));
        let lines = error_lines(&String::from_utf8_lossy(&read(&baseline)?));
        cases.push((name.as_str(), (compile(name, source, &row[2]).err(), lines)));
    }
    let named = || cases.iter().map(|(name, case)| (*name, case));
    report.count("glslang: errors are refused", named(), |(error, _)| {
        error.as_ref().map(drop).context("it compiles")
    });
    let located = named().filter(|(_, (_, lines))| !lines.is_empty());
    report.count("glslang: the first error is on one of its lines", located, |(error, lines)| {
        let line = error.as_ref().and_then(|error| error.place()?.line).context("no line")?;
        lines
            .contains(&line)
            .then_some(())
            .ok_or_else(|| anyhow!("line {line} is not among {lines:?}"))
    });
    Ok(())
}

/// The lines in messages such as `ERROR: 0:12: ...`.
fn error_lines(baseline: &str) -> BTreeSet<u32> {
    baseline
        .lines()
        .filter_map(|line| line.strip_prefix("ERROR: ")?.split(':').nth(1)?.parse().ok())
        .collect()
}

/// `flags` are glslang's.
fn compile(name: &str, source: &[u8], flags: &str) -> spirula_base::Result<Module> {
    let minor =
        flags.split_whitespace().find_map(|flag| flag.strip_prefix("spirv1.")?.parse().ok());
    let target = Target { spirv: Version::new(1, minor.unwrap_or(0)) };
    let library = flags.contains("--keep-uncalled");
    spirula_glsl::compile(
        name,
        source,
        &Options { target, library, auto_bind: true, ..Options::default() },
    )?
    .into_spirv()
}

fn compile_sample(sample: &Sample) -> Result<Module> {
    Ok(compile(&sample.name, &read(&sample.binary.with_extension("comp"))?, &sample.flags)?)
}

fn valid(sample: &Sample) -> Result<()> {
    let (module, ours) = (compile_sample(sample)?, sample.binary.with_extension("spirula"));
    fs::write(&ours, module.to_bytes())?;
    let vulkan = ["1.0", "1.1", "1.1", "1.1", "1.1spv1.4", "1.2", "1.3"]
        [usize::from(module.version().minor)];
    let for_vulkan = format!("vulkan{vulkan}");
    for environment in [for_vulkan, format!("spv{}", module.version())] {
        let validate = |path| {
            output(
                tool("spirv-val")?
                    .args(["--scalar-block-layout", "--target-env", &environment])
                    .arg(path),
            )
        };
        match validate(&ours) {
            Ok(_) => break,
            Err(error) if validate(&sample.binary).is_ok() => return Err(error),
            Err(_) => {}
        }
    }
    Ok(())
}

type Facts = BTreeSet<String>;

fn same_facts(facts: fn(&Module) -> Result<Facts>, ours: &Module, theirs: &Module) -> Result<()> {
    let (ours, theirs) = (facts(ours)?, facts(theirs)?);
    let (extra, missing): (Vec<_>, Vec<_>) =
        (ours.difference(&theirs).collect(), theirs.difference(&ours).collect());
    ensure!(ours == theirs, "it has {extra:?}, and lacks {missing:?}");
    Ok(())
}

/// The capabilities, the extensions, the interface, and the constants that are not indices or sizes.
fn declared(spirv: &Module) -> Result<Facts> {
    let mut facts = layouts(spirv)?;
    for instruction in spirv.instructions() {
        match instruction.opcode() {
            Opcode::Capability | Opcode::Extension | Opcode::MemoryModel => {
                _ = facts.insert(instruction.to_string())
            }
            Opcode::EntryPoint => {
                _ = facts.insert(format!("{} in the interface", instruction.ids().count() - 1))
            }
            _ => {}
        }
    }
    let ir::Module { context, entry_points, .. } = ir::Module::import(spirv)?;
    facts.extend(
        entry_points.iter().map(|entry| format!("{} {:?}", entry.name, entry.workgroup_size)),
    );
    facts.extend(
        context.globals.values().map(|it| {
            format!("{:?} at {:?}", it.name, it.descriptor).replace("Some(\"\")", "None")
        }),
    );
    for (_, constant) in context.constants.iter() {
        if let (Type::Float(_), ConstantKind::Scalar(_)) | (_, ConstantKind::Spec { .. }) =
            (&context.types[constant.ty], &constant.kind)
        {
            facts.insert(format!("{:?} {:?}", context.types[constant.ty], constant.kind));
        }
    }
    Ok(facts)
}

/// Each block, with the offsets and the strides in it.
fn layouts(spirv: &Module) -> Result<Facts> {
    let context = ir::Module::import(spirv)?.context;
    let blocks = context.types.iter().map(|(id, _)| id).filter(|&id| context.is_block(id));
    Ok(blocks.map(|id| layout(&context, id)).collect())
}

fn layout(context: &ir::Context, ty: TypeId) -> String {
    match context.types[ty] {
        Type::Struct(id) => {
            let members = context.types.structs[id].members.iter();
            let members = members
                .map(|it| format!("{:?} {:?} {}", it.offset, it.matrix, layout(context, it.ty)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        Type::Array { element, count, stride } => {
            format!("{}[{:?} by {stride:?}]", layout(context, element), count.map(ir::Size::fixed))
        }
        _ => format!("{:?}", context.types.scalar(context.types.component(ty))),
    }
}
