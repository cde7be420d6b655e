//! The input and the output of the commands that work on one module. `-` is a standard stream.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use spirula_base::Result;
use spirula_job::{check_output, write_file};
use spirula_spirv::{AssembleOptions, Module};

use super::output;
use crate::Compiler;
use crate::kernel::{is_glsl, read_kernel, read_module};

/// Also gives the files that were read.
pub fn read(
    path: &Path,
    options: AssembleOptions,
    compiler: &Compiler,
) -> Result<(Module, Vec<PathBuf>)> {
    let (name, bytes) = read_kernel(path)?;
    if !is_glsl(&name, &bytes) {
        return Ok((read_module(&name, &bytes, options)?, vec![path.into()]));
    }
    let product = compiler.to_spirv(&name, &bytes)?;
    product.warnings.iter().for_each(output::placed_warning);
    let includes = product.includes.into_iter().map(PathBuf::from);
    Ok((product.contents, includes.chain([path.into()]).collect()))
}

/// Refuses to replace one of the `sources`.
pub fn write(
    path: &Path,
    sources: impl IntoIterator<Item: AsRef<Path>>,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let is_standard = |path: &Path| path.as_os_str() == "-";
    if is_standard(path) {
        let mut stdout = io::stdout().lock();
        return output::written(contents(&mut stdout).and_then(|()| stdout.flush()));
    }
    for source in sources {
        let source = source.as_ref();
        check_output(path, &[if is_standard(source) { "/dev/stdin".as_ref() } else { source }])?;
    }
    write_file(path, contents)
}
