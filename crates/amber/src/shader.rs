//! Turns a pipeline's shader into a kernel.

use std::borrow::Cow;

use spirula_base::{Error, FloatFormat, Result};
use spirula_glsl::{Options, Target};
use spirula_ir::{ConstantKind, Module, SpecValue, Specialization, Type};
use spirula_runtime::Kernel;
use spirula_spirv::{self as spirv, AssembleOptions};

use crate::clamp::clamp_indices;
use crate::script::{Language, Script, Shader, Source, Stage};

pub(crate) fn kernel(
    script: &Script,
    stage: &Stage,
    device: &Specialization,
) -> Result<(Kernel, Specialization)> {
    let shader = &script.shaders[stage.shader];
    let mut kernel = compile(script, shader).map_err(|error| script.blame(error, shader.at))?;
    let entry = kernel.module.entry_point(Some(&stage.entry))?.name.clone();
    let constants =
        stage.constants.iter().map(|(&id, &bits)| Ok((id, spec_value(&kernel.module, id, bits)?)));
    let choices = Specialization {
        entry: Some(entry),
        constants: constants.collect::<Result<_>>()?,
        subgroup_size: stage.subgroup_size.or(device.subgroup_size),
        ..device.clone()
    };
    if stage.clamps_indices {
        let mut module = kernel.module.specialize(&choices)?;
        clamp_indices(&mut module);
        kernel = Kernel { spirv: Some(module.export()?.to_words()), module };
    }
    Ok((kernel, choices))
}

fn compile(script: &Script, shader: &Shader) -> Result<Kernel> {
    let (name, source): (_, Cow<[u8]>) = match &shader.source {
        Source::File { name, bytes } => (name, bytes.into()),
        // Blank lines in front make the shader's lines those of the script.
        Source::Inline(range) => {
            let before = script.text[..range.start].matches('\n');
            let text: String = before.chain([&script.text[range.clone()]]).collect();
            (&script.name, text.into_bytes().into())
        }
    };
    let spirv = match shader.language {
        Language::Glsl => {
            let target = Target { spirv: shader.version };
            let options = Options { target, debug_lines: true, ..Options::default() };
            spirula_glsl::compile(name, &source, &options)?.into_spirv()?
        }
        Language::Assembly => {
            let options = AssembleOptions { version: Some(shader.version), ..Default::default() };
            spirv::Module::assemble_with(name, &source, options)?
        }
        Language::Hexadecimal => spirv::Module::from_bytes(name, &hexadecimal_bytes(&source)?)?,
        Language::Binary => spirv::Module::from_bytes(name, &source)?,
    };
    Ok(Kernel { module: Module::import(&spirv)?, spirv: Some(spirv.to_words()) })
}

fn hexadecimal_bytes(source: &[u8]) -> Result<Vec<u8>> {
    let byte = |word: &str| {
        u8::from_str_radix(word.trim_start_matches("0x"), 16).map_err(|_| {
            Error::invalid(format!("`{word:.80}` in this shader is not a hexadecimal byte"))
        })
    };
    encoding_rs::UTF_8.decode(source).0.split_whitespace().map(byte).collect()
}

/// As in Vulkan, a constant gets the script's bits, whatever type the script wrote them in.
fn spec_value(module: &Module, id: u32, bits: u32) -> Result<SpecValue> {
    let context = &module.context;
    let mut constants = context.constants.iter().map(|(_, constant)| constant);
    let found =
        constants.find(|it| matches!(it.kind, ConstantKind::Spec { id: its, .. } if its == id));
    Ok(match found.map(|constant| (&context.types[constant.ty], constant.ty)) {
        Some((Type::Bool, _)) => SpecValue::Bool(bits != 0),
        Some((Type::Int { bits: 32, signed: true }, _)) => SpecValue::Int((bits as i32).into()),
        Some((Type::Int { bits: 32, .. }, _)) | None => SpecValue::Int(bits.into()),
        Some((Type::Float(FloatFormat::F32), _)) => SpecValue::Float(f32::from_bits(bits).into()),
        Some((_, ty)) => {
            let ty = context.describe(ty);
            return Err(Error::usage(format!(
                "specialization constant {id} is of type {ty}, but SPECIALIZE gives 32 bits"
            )));
        }
    })
}
