//! Compiles GLSL to SPIR-V, for build scripts and for `spirula compile`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spirula_base::stack::on_deep_stack;
use spirula_glsl::{Directories, Options, Target};
use spirula_spirv::{Module, Version};

use crate::kernel::read_source;
use crate::{Error, Result};

/// Compiles GLSL compute shaders to SPIR-V. It starts with glslc's defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) include_dirs: Vec<PathBuf>,
    /// Vulkan 1.0, unless one is chosen.
    pub(crate) spirv: Option<Version>,
    pub(crate) optimize: bool,
    pub(crate) debug_info: bool,
    pub(crate) auto_bind: bool,
    pub(crate) preserve_bindings: bool,
}

/// A shader as SPIR-V, and what compiling it brought to light.
#[derive(Clone, Debug)]
pub struct Compiled {
    words: Vec<u32>,
    includes: Vec<PathBuf>,
    warnings: Vec<Error>,
}

/// The outcome of a stage of the compiler.
pub(crate) struct Product<T> {
    pub contents: T,
    pub includes: Vec<String>,
    pub warnings: Vec<spirula_base::Error>,
}

impl Compiler {
    /// A compiler for Vulkan 1.0, with no macros, that does not optimize.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a macro, as `-D` does. The name may have parameters: `SQUARE(x)`.
    pub fn define(mut self, name: impl Into<String>, body: impl Display) -> Self {
        self.defines.push((name.into(), body.to_string()));
        self
    }

    /// Adds a folder in which to look for includes, as `-I` does.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Chooses the SPIR-V version: `vulkan1.0` to `vulkan1.4`, or `spv1.0` to `spv1.6`.
    pub fn target(self, name: &str) -> Result<Self> {
        Ok(Self { spirv: Some(spirv_version(name).map_err(Error)?), ..self })
    }

    /// Leaves out names and whatever is unused, as `-O` does.
    pub fn optimize(self, optimize: bool) -> Self {
        Self { optimize, ..self }
    }

    /// Records the source text, its lines and its names, as `-g` does.
    pub fn debug_info(self, debug_info: bool) -> Self {
        Self { debug_info, ..self }
    }

    /// Gives each buffer without a `binding` the lowest free one, as `-fauto-bind-uniforms` does.
    pub fn auto_bind(self, auto_bind: bool) -> Self {
        Self { auto_bind, ..self }
    }

    /// Compiles a file.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Compiled> {
        let (name, source) = read_source(path.as_ref()).map_err(Error)?;
        self.compile(&name, source)
    }

    /// Compiles text as if it were in a file called `name`, beside which quoted includes are found.
    pub fn compile(&self, name: &str, source: impl AsRef<[u8]>) -> Result<Compiled> {
        let product = self.to_spirv(name, source.as_ref()).map_err(Error)?;
        Ok(Compiled {
            words: product.contents.to_words(),
            includes: product.includes.into_iter().map(PathBuf::from).collect(),
            warnings: product.warnings.into_iter().map(Error).collect(),
        })
    }

    /// How a kernel that is to be run or examined is compiled: for Vulkan 1.3, with lines, and
    /// with a binding for any resource that lacks one.
    pub(crate) fn for_kernels() -> Self {
        let spirv = Some(Target::vulkan(3).spirv);
        Self { spirv, debug_info: true, auto_bind: true, ..Self::default() }
    }

    pub(crate) fn to_spirv(
        &self,
        name: &str,
        source: &[u8],
    ) -> spirula_base::Result<Product<Module>> {
        let mut compiled = spirula_glsl::compile(name, source, &self.options())?;
        if self.optimize {
            on_deep_stack(|| {
                spirula_passes::shrink(&mut compiled.module);
                Ok(())
            })?;
            if !self.debug_info {
                spirula_passes::strip_names(&mut compiled.module);
            }
        }
        let includes = std::mem::take(&mut compiled.dependencies);
        let warnings = std::mem::take(&mut compiled.warnings);
        Ok(Product { contents: compiled.into_spirv()?, includes, warnings })
    }

    pub(crate) fn options(&self) -> Options {
        Options {
            defines: self.defines.clone(),
            includes: Arc::new(Directories(self.include_dirs.clone())),
            target: self.spirv.map_or(Target::vulkan(0), |spirv| Target { spirv }),
            debug_lines: self.debug_info,
            optimize: self.optimize && !self.preserve_bindings,
            auto_bind: self.auto_bind,
            ..Options::default()
        }
    }
}

impl Compiled {
    /// The module, as Vulkan takes it.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module, as a `.spv` file holds it.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The files that the shader included, directly or through others.
    pub fn includes(&self) -> &[PathBuf] {
        &self.includes
    }

    /// What is doubtful, but did not stop the compiler.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }
}

pub(crate) fn spirv_version(target: &str) -> spirula_base::Result<Version> {
    let help = "the targets are vulkan1.0 to vulkan1.4, and spv1.0 to spv1.6";
    if target.starts_with("open") {
        let error = spirula_base::Error::unsupported(format!("`{target}` is not supported"));
        return Err(error.with_help(help));
    }
    Version::of_target(if target == "vulkan" { "vulkan1.0" } else { target })
        .map_err(|error| error.with_help(help))
}
