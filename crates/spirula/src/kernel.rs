//! Reads a kernel, in whichever form it comes.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, panic, thread};

use spirula_base::Place;
use spirula_job::file_error;

use crate::{Error, Result};

/// Room for tree walks over a kernel at the nesting limit. Only what is used is ever allocated.
pub(crate) const STACK_BYTES: usize = 256 << 20;
const FILE_LIMIT: u64 = 256 << 20;

/// A compute kernel, read and verified. It is cheap to clone.
#[derive(Clone)]
pub struct Kernel(pub(crate) Arc<spirula_runtime::Kernel>);

impl Kernel {
    /// Reads a file of SPIR-V, binary or assembly.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = check_language(path).and_then(|()| read_file(path)).map_err(Error)?;
        Self::from_bytes(&path.display().to_string(), &bytes)
    }

    /// Reads what such a file would hold. Messages call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let import = || {
            let spirv = spirula_spirv::Module::read(name, bytes)?;
            let module = spirula_ir::Module::import(&spirv)?;
            Ok(Self(Arc::new(spirula_runtime::Kernel { module, spirv: Some(spirv.to_words()) })))
        };
        let imported = thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, import);
            thread
                .map_err(cannot_start_thread)?
                .join()
                .unwrap_or_else(|why| panic::resume_unwind(why))
        });
        imported.map_err(Error)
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

pub(crate) fn cannot_start_thread(cause: std::io::Error) -> spirula_base::Error {
    spirula_base::Error::system(format!("cannot start a thread: {cause}"))
}

/// Refuses the files of other languages, which would otherwise read as faulty assembly.
fn check_language(path: &Path) -> spirula_base::Result<()> {
    let refuse = |language| {
        spirula_base::Error::unsupported(format!("{language} is not supported"))
            .at(Place::file(path.display()))
    };
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "comp" | "glsl" => {
            let [source, target] = [path, &path.with_extension("spv")].map(shell_word);
            Err(refuse("GLSL source").with_help(format!(
                "compile it with `glslang --target-env vulkan1.3 -S comp {source} -o {target}`, \
                 and use that as the kernel (--kernel {target})"
            )))
        }
        "ll" => Err(refuse("LLVM IR")),
        "hlsl" | "slang" | "wgsl" | "metal" | "cl" | "cu" => {
            Err(refuse("this language").with_help("compile the kernel to SPIR-V for Vulkan"))
        }
        _ => Ok(()),
    }
}

fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

pub(crate) fn read_file(path: &Path) -> spirula_base::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|cause| file_error("read", path, cause))?;
    if bytes.len() as u64 > FILE_LIMIT {
        let error = spirula_base::Error::unsupported("the kernel is past the limit of 256 MiB");
        return Err(error.at(Place::file(path.display())));
    }
    Ok(bytes)
}
