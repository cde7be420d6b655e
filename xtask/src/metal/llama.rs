//! One variant of each of llama.cpp's shaders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use spirula_ir::{ConstantKind, Module, Size, SpecValue, Specialization};
use spirula_msl::SIMD_WIDTH;

use crate::corpus::tool;
use crate::files::scratch;
use crate::llama::source::{Variant, variants};
use crate::runner::output;

/// The defaults of flash attention do not go together. ggml gives it these for heads of 128.
const ATTENTION: [i128; 9] = [128, 16, 64, 128, 128, 0, 8, 4, 32];

/// Their names, and the modules that glslc makes of them.
pub fn binaries(seed: u64) -> Result<Vec<(String, PathBuf)>> {
    let (mut all, folder) = (variants()?, scratch("metal")?);
    all.shuffle(&mut SmallRng::seed_from_u64(seed));
    let chosen: BTreeMap<&Path, &Variant> =
        all.iter().map(|it| (it.source.as_path(), it)).collect();
    let compile = |variant: &Variant| {
        let binary = folder.join(format!("{}.spv", variant.name));
        if !binary.exists() {
            output(tool("glslc")?.args(&variant.arguments).current_dir(&folder))?;
        }
        Ok((variant.name.clone(), binary))
    };
    chosen.into_values().map(compile).collect()
}

/// The shaders' own defaults are sizes that ggml uses. The workgroup's width has none: it shares its
/// id with a constant that has one, or else is some subgroups.
pub fn realistic_constants(name: &str, module: &Module) -> Specialization {
    let (constants, mut choices) = (&module.context.constants, Specialization::default());
    if name.starts_with("flash_attn_f32_f16") {
        choices.constants.extend((0..).zip(ATTENTION.map(SpecValue::Int)));
        return choices;
    }
    let Some([Size::Constant(width), ..]) = module.entry_points[0].workgroup_size else {
        return choices;
    };
    let ConstantKind::Spec { id, .. } = constants[width].kind else { return choices };
    let defaults = constants.iter().filter_map(|(_, it)| match it.kind {
        ConstantKind::Spec { id: own, default } if own == id && default > 1 => Some(default),
        _ => None,
    });
    choices
        .constants
        .insert(id, SpecValue::Int(defaults.max().unwrap_or(4 * u64::from(SIMD_WIDTH)).into()));
    choices
}
