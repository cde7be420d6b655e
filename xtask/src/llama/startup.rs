//! Times each of llama.cpp's pipelines from its module to where its first dispatch can start.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use spirula_base::ErrorKind;
use spirula_ir::{Program, SpecValue, Specialization};
use spirula_jit::Jit;
use spirula_runtime::{Address, Dispatch, Engine, Interface, Kernel, Memory, View};
use spirula_spirv::ValidateOptions;

use super::pipelines::{Recorded, recorded};
use super::source::{Variant, variants};
use crate::corpus::tool;
use crate::files::scratch;
use crate::runner::{build_spirula, output};

const LONGEST_MEDIAN: Duration = Duration::from_millis(30);
const LONGEST: Duration = Duration::from_secs(1);
const SLOWEST_SHOWN: usize = 8;

/// Time the start of each pipeline that llama.cpp makes, with its own specialization constants
#[derive(clap::Args)]
pub struct Args {
    /// The cooperative matrices of the devices that llama.cpp is to see
    #[arg(long, value_delimiter = ',', default_value = "none,khr,nv2", value_parser = ["none", "khr", "nv2"])]
    matrices: Vec<String>,
    /// Take only this many pipelines of each device, chosen by the seed [default: all]
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Take only the pipelines whose names contain this
    #[arg(long, value_name = "NAME", default_value = "")]
    only: String,
    /// Take the modules that this program compiles, instead of building one. `glslc` is the peer's
    #[arg(long, value_name = "FILE")]
    compiler: Option<std::path::PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(std::env::var("SPIRULA_CACHE").is_ok_and(|it| it == "off"), "set SPIRULA_CACHE=off");
    let compiler = args.compiler.clone().map_or_else(build_spirula, Ok)?;
    let variants: BTreeMap<_, _> =
        variants()?.into_iter().map(|it| (it.name.clone(), it)).collect();
    let (jit, mut known, mut is_quick) = (Jit::new(None)?, BTreeMap::new(), true);
    let mut modules = BTreeMap::new();
    for matrices in &args.matrices {
        let all = recorded(matrices)?.into_iter().filter(|it| it.name.contains(&args.only));
        let mut random = SmallRng::seed_from_u64(args.seed);
        let mut times = Vec::new();
        for pipeline in all.choose_multiple(&mut random, args.sample.unwrap_or(u16::MAX.into())) {
            let name = format!("{} {} {:?}", pipeline.name, pipeline.variant, pipeline.constants);
            if !modules.contains_key(&pipeline.variant) {
                let variant = variants.get(&pipeline.variant).with_context(|| name.clone())?;
                modules.insert(pipeline.variant.clone(), compile(&compiler, variant)?);
            }
            let module = &modules[&pipeline.variant];
            match known.entry(name.clone()).or_insert_with(|| start(&jit, &pipeline, module)) {
                Ok(time) => times.push((*time, name)),
                // ggml describes some that it never makes, such as a workgroup of less than a subgroup.
                Err(error) if error.kind() == ErrorKind::Invalid => {
                    println!("left out: {name}: {}", error.message())
                }
                Err(error) => bail!("{name}: {error}"),
            }
        }
        ensure!(!times.is_empty(), "no pipeline's name contains {}", args.only);
        times.sort();
        let [median, most, all] =
            [50, 90, 100].map(|percent| times[(times.len() - 1) * percent / 100].0);
        println!(
            "{matrices}: {} pipelines, half within {median:.1?}, 90% within {most:.0?}. The slowest:",
            times.len()
        );
        times
            .iter()
            .rev()
            .take(SLOWEST_SHOWN)
            .for_each(|(time, name)| println!("{time:8.0?} {name}"));
        is_quick &= median < LONGEST_MEDIAN && all <= LONGEST;
    }
    ensure!(
        is_quick,
        "a median is {LONGEST_MEDIAN:?} or more, or a pipeline took over {LONGEST:?}"
    );
    Ok(())
}

/// glslc is slow, so its modules are kept.
fn compile(compiler: &Path, variant: &Variant) -> Result<Vec<u8>> {
    let is_glslc = compiler == Path::new("glslc");
    let folder = scratch(if is_glslc { "glslc" } else { "startup" })?;
    let module = folder.join(format!("{}.spv", variant.name));
    if !is_glslc {
        output(
            Command::new(compiler.canonicalize()?)
                .arg("compile")
                .args(&variant.arguments)
                .current_dir(folder),
        )?;
    } else if !module.exists() {
        output(tool("glslc")?.args(&variant.arguments).current_dir(folder))?;
    }
    Ok(fs::read(module)?)
}

fn start(jit: &Jit, pipeline: &Recorded, module: &[u8]) -> spirula_base::Result<Duration> {
    let clock = Instant::now();
    let flat = spirula_spirv::Module::from_bytes(&pipeline.name, module)?;
    flat.validate(&ValidateOptions::lenient_vulkan()).map_err(|finding| finding.error)?;
    let kernel = Kernel { module: spirula_ir::Module::import(&flat)?, spirv: None };
    let reading = clock.elapsed();

    let choices = specialization(pipeline, &kernel);
    let interface = Interface::of(&Program::new(&kernel.module, &choices)?.module)?;
    let mut bytes = vec![0; 256 * interface.bindings.len()];
    let dispatch = dispatch(&interface, &mut bytes)?;

    let clock = Instant::now();
    let compiled = jit.compile(&kernel, &choices)?;
    compiled.prepare(&dispatch)?;
    Ok(reading + clock.elapsed())
}

/// Vulkan ignores a constant that the module lacks, and takes each as its bits.
fn specialization(pipeline: &Recorded, kernel: &Kernel) -> Specialization {
    let mut choices =
        Specialization { subgroup_size: pipeline.subgroup_size, ..Default::default() };
    for (_, constant) in kernel.module.context.constants.iter() {
        if let spirula_ir::ConstantKind::Spec { id, .. } = constant.kind
            && let Some(&bits) = pipeline.constants.get(id as usize)
        {
            choices.constants.insert(
                id,
                SpecValue::from_bits(bits.into(), &kernel.module.context.types[constant.ty]),
            );
        }
    }
    choices
}

/// The push constants are like a model's sizes: large, and no two the same. Zeros would fold most of a kernel away.
fn dispatch<'a>(interface: &Interface, bytes: &'a mut [u8]) -> spirula_base::Result<Dispatch<'a>> {
    let size = interface.push.as_ref().map_or(0, |&(size, _)| size as usize);
    let push = (0u32..).flat_map(|word| (4096 + 256 * word).to_le_bytes()).take(size).collect();
    let mut dispatch = Dispatch { groups: [1; 3], push, ..Dispatch::default() };
    for (binding, bytes) in interface.bindings.iter().zip(bytes.chunks_mut(256)) {
        if dispatch.views.iter().all(|view| view.descriptor != binding.descriptor) {
            let (descriptor, buffer) = (binding.descriptor, dispatch.buffers.len());
            dispatch.buffers.push((Address::new((buffer as u64 + 1) << 32)?, Memory::new(bytes)?));
            let view = |element| View { descriptor, element, buffer, offset: 0, range: None };
            dispatch.views.extend((0..binding.count.unwrap_or(1)).map(view));
        }
    }
    Ok(dispatch)
}
