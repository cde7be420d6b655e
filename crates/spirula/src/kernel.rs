//! Reads a kernel, in whichever form it comes.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spirula_base::Place;
use spirula_base::stack::on_deep_stack;
use spirula_job::file_error;
use spirula_spirv::{AssembleOptions, Capability, Module, Opcode, ValidateOptions, Version};

use crate::{Compiler, Error, Result};

const FILE_LIMIT: u64 = 256 << 20;

/// A compute kernel, read and validated. It is cheap to clone.
#[derive(Clone)]
pub struct Kernel(pub(crate) Arc<spirula_runtime::Kernel>);

impl Kernel {
    /// Reads a file of GLSL, of LLVM IR text, or of SPIR-V as a binary, assembly or a glslang
    /// listing. `-` is standard input.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), &Compiler::for_kernels())
    }

    pub(crate) fn load_with(path: &Path, compiler: &Compiler) -> Result<Self> {
        let (name, bytes) = read_kernel(path).map_err(Error)?;
        Self::read(&name, &bytes, compiler)
    }

    /// Reads what such a file would hold. Messages call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::read(name, bytes, &Compiler::for_kernels())
    }

    pub(crate) fn read(name: &str, bytes: &[u8], compiler: &Compiler) -> Result<Self> {
        if is_glsl(name, bytes) {
            let module =
                spirula_glsl::compile(name, bytes, &compiler.options()).map_err(Error)?.module;
            return Ok(Self(Arc::new(spirula_runtime::Kernel { module, spirv: None })));
        }
        let import = || {
            let mut spirv = read_module(name, bytes, AssembleOptions::default())?;
            let module = match validate(&mut spirv) {
                Ok(()) => spirula_ir::Module::import(&spirv)?,
                Err(finding) if is_from_llvm(&spirv) => {
                    spirula_ir::Module::import(&spirv).map_err(|_| finding)?
                }
                Err(finding) => return Err(finding),
            };
            Ok(Self(Arc::new(spirula_runtime::Kernel { module, spirv: Some(spirv.to_words()) })))
        };
        on_deep_stack(import).map_err(Error)
    }

    /// The files that its locations are in: its own, and those that it includes.
    pub(crate) fn source_files(&self) -> impl Iterator<Item = PathBuf> {
        self.0.module.context.sources.values().map(|source| source.name.as_str().into())
    }

    /// Runs `work` where it can lower the kernel, if that is OpenCL's.
    pub(crate) fn deeply<T: Send>(
        &self,
        work: impl FnOnce(&spirula_ir::Module) -> spirula_base::Result<T> + Send,
    ) -> spirula_base::Result<T> {
        let module = &self.0.module;
        if module.is_opencl() { on_deep_stack(|| work(module)) } else { work(module) }
    }

    /// Assembles SPIR-V text, as `spirv-as` would. Messages call it `name`.
    pub fn from_assembly(name: &str, text: &str) -> Result<Self> {
        Self::from_bytes(name, text.as_bytes())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> = self.0.module.entry_points.iter().map(|entry| &entry.name).collect();
        f.debug_struct("Kernel").field("entry_points", &entries).finish_non_exhaustive()
    }
}

fn is_opencl(module: &Module) -> bool {
    module.instructions().any(|instruction| {
        instruction.opcode() == Opcode::Capability
            && instruction.operand_words() == [Capability::Kernel.0]
    })
}

/// Whether llvm-spirv or LLVM's back end wrote this kernel. Both break rules of form that OpenCL's
/// drivers do not mind, so that their kernels need only have a meaning.
fn is_from_llvm(module: &Module) -> bool {
    const GENERATORS: [u32; 2] = [6, 43];
    is_opencl(module) && GENERATORS.contains(&(module.header().generator >> 16))
}

/// Applies the default device's rules. Assembly that states no version may be of any.
fn validate(module: &mut Module) -> spirula_base::Result<()> {
    let options = match is_opencl(module) {
        true => ValidateOptions::default(),
        false => ValidateOptions::lenient_vulkan(),
    };
    let Err(finding) = module.validate(&options) else { return Ok(()) };
    // Rules were added in 1.4 and in 1.6.
    let mut fits =
        |minor| module.assume_version(Version::new(1, minor)) && module.validate(&options).is_ok();
    if fits(5) || fits(3) { Ok(()) } else { Err(finding.error) }
}

/// Refuses the files of other languages, which would otherwise read as faulty assembly.
fn check_language(path: &Path) -> spirula_base::Result<()> {
    let refuse = |language| {
        spirula_base::Error::unsupported(format!("{language} is not supported"))
            .at(Place::file(path.display()))
    };
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "toml" | "amber" => {
            Err(spirula_base::Error::usage("this describes a run, and is no kernel")
                .with_help("give it to `spirula run`, or name the kernel's own file")
                .at(Place::file(path.display())))
        }
        "hlsl" | "slang" | "wgsl" | "metal" | "cl" | "cu" => {
            Err(refuse("this language").with_help("compile the kernel to SPIR-V"))
        }
        _ => Ok(()),
    }
}

/// Whether a file is GLSL. The content comes first: SPIRV-Cross keeps assembly in `.asm.comp` files.
pub(crate) fn is_glsl(name: &str, bytes: &[u8]) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_named = ["comp", "glsl"].iter().any(|it| extension.eq_ignore_ascii_case(it));
    !Module::recognizes(bytes)
        && (is_named || spirula_glsl::has_version(bytes))
        && !is_llvm(name, bytes)
}

/// Reads a kernel that is no GLSL.
pub(crate) fn read_module(
    name: &str,
    bytes: &[u8],
    options: AssembleOptions,
) -> spirula_base::Result<Module> {
    match is_llvm(name, bytes) {
        true => spirula_llvm::Module::read(name, bytes)?.to_spirv(),
        false => Module::read_with(name, bytes, options),
    }
}

/// Whether a file is LLVM IR. Here too the content comes first.
pub(crate) fn is_llvm(name: &str, bytes: &[u8]) -> bool {
    spirula_llvm::Module::recognizes(bytes)
        || is_named_llvm(Path::new(name)) && !Module::recognizes(bytes)
}

pub(crate) fn is_named_llvm(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ll"))
}

/// As [`read_kernel`], for the GLSL compiler.
pub(crate) fn read_source(path: &Path) -> spirula_base::Result<(String, Vec<u8>)> {
    let (name, bytes) = read_kernel(path)?;
    if is_llvm(&name, &bytes) {
        let error = spirula_base::Error::usage("this is LLVM IR, and not GLSL");
        return Err(error.with_help("`spirula as` turns it into SPIR-V").at(Place::file(name)));
    }
    Ok((name, bytes))
}

/// What messages call the file at `path`, and what it holds: a kernel in any form.
pub(crate) fn read_kernel(path: &Path) -> spirula_base::Result<(String, Vec<u8>)> {
    let is_piped = path.as_os_str() == "-";
    let name = if is_piped { "standard input".to_owned() } else { path.display().to_string() };
    let check_size = |size: u64| match size > FILE_LIMIT {
        true => Err(spirula_base::Error::unsupported("the kernel is past the limit of 256 MiB")
            .at(Place::file(&name))),
        false => Ok(()),
    };
    let unreadable = |cause| file_error("read", name.as_ref(), cause);
    let input: Box<dyn Read> = match is_piped {
        true => Box::new(std::io::stdin()),
        false => {
            check_size(path.metadata().map_err(unreadable)?.len())?;
            Box::new(File::open(path).map_err(unreadable)?)
        }
    };
    let mut bytes = Vec::new();
    input.take(FILE_LIMIT + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len() as u64)?;
    if !Module::recognizes(&bytes) {
        check_language(path)?;
    }
    Ok((name, bytes))
}
