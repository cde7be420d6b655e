//! Writes a kernel as Metal Shading Language, and says what its host has to bind.
//!
//! What Metal lacks of the machine-learning extensions is [lowered](spirula_lower) as for any
//! device. Metal's own quirks are then `passes`, which leave little for `print` to decide.
//! `docs/metal.md` describes the output.

#![forbid(unsafe_code)]

mod host;
mod library;
mod limits;
mod passes;
mod print;

use spirula_base::{Error, Result};
use spirula_ir::Specialization;
use spirula_lower::Lowered;
use spirula_runtime::profile::{MatrixScope, MatrixSupport, MatrixTypes, Shape};
use spirula_runtime::{Kernel, Profile};

pub use self::host::{Access, Binding, BindingMode, FunctionConstant, Host, Slot};

/// The threads in a SIMD-group, on every Apple GPU.
pub const SIMD_WIDTH: u32 = 32;

/// The elements of A, B, C and the result that `simdgroup_multiply_accumulate` takes.
const PRODUCTS: [[&str; 4]; 7] = [
    ["f32", "f32", "f32", "f32"],
    ["f16", "f16", "f16", "f16"],
    ["f16", "f16", "f32", "f32"],
    ["f16", "f32", "f32", "f32"],
    ["f32", "f16", "f32", "f32"],
    ["bf16", "bf16", "bf16", "bf16"],
    ["bf16", "bf16", "f32", "f32"],
];

pub struct Translation {
    pub source: String,
    pub host: Host,
    /// What had to be done to the extensions and the constants. Its module is the one that was printed.
    pub lowered: Lowered,
    pub warnings: Vec<String>,
}

/// The constants that `choices` gives are fixed, as are those that give a size.
pub fn translate(
    kernel: &Kernel,
    choices: &Specialization,
    mode: BindingMode,
) -> Result<Translation> {
    if let Some(size) = choices.subgroup_size.filter(|&size| size != SIMD_WIDTH) {
        return Err(Error::unsupported(format!(
            "Metal lacks SIMD-groups of {size}: they have {SIMD_WIDTH} threads"
        )));
    }
    if kernel.module.is_opencl() {
        let error = Error::unsupported(
            "only a Vulkan shader can be written as Metal, and this is an OpenCL kernel",
        );
        return Err(error.at(kernel.module.file()));
    }
    let mut lowered = spirula_lower::lower(kernel, choices, Some(&device()))?;
    lowered.fix_sizes()?;
    let (module, mut warnings) = (&mut lowered.module, Vec::new());
    let file = module.file();
    let written = Host::of(module, mode).and_then(|mut host| {
        let memory = passes::prepare(module, &mut host, &mut warnings)?;
        limits::check_constants(&module.context)?;
        Ok((print::module(module, &memory, &mut host)?, host))
    });
    let (source, host) = written.map_err(|error| error.at(file))?;
    warnings.extend(host.excesses());
    Ok(Translation { source, host, lowered, warnings })
}

/// Metal, in Vulkan's terms. Integer dot products count as its own, since they read best as calls.
fn device() -> Profile {
    let names = |names: &[&str]| Some(names.iter().map(|&name| name.to_owned()).collect());
    let matrices = MatrixSupport {
        shapes: vec![Shape([8; 3])],
        types: PRODUCTS.map(|types| MatrixTypes(types.map(str::to_owned))).into(),
        scope: MatrixScope::Subgroup,
        saturating: false,
        multiples_up_to: None,
        invocations: None,
    };
    Profile {
        extensions: names(&["VK_KHR_cooperative_matrix", "VK_KHR_shader_bfloat16"]),
        features: names(&[
            "cooperativeMatrix",
            "shaderBFloat16Type",
            "shaderBFloat16CooperativeMatrix",
            "shaderIntegerDotProduct",
        ]),
        matrices: Some(vec![matrices]),
        ..Profile::unrestricted("Metal", SIMD_WIDTH)
    }
}
