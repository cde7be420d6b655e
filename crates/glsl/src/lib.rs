//! Compiles GLSL compute shaders, under Vulkan's rules, into the IR.
//!
//! ```
//! use spirula_glsl::{Options, compile};
//!
//! let source = b"#version 450
//!     layout(binding = 0) buffer Data { float x[]; };
//!     void main() { x[gl_GlobalInvocationID.x] *= SCALE; }";
//! let options = Options { defines: vec![("SCALE".into(), "2.0".into())], ..Options::default() };
//! let words = compile("scale.comp", source, &options)?.into_spirv()?.to_words();
//! assert_eq!(words[0], 0x0723_0203);
//! # Ok::<(), spirula_base::Error>(())
//! ```
//!
//! There are three stages. `preprocess` turns files into tokens, `syntax` parses those into a tree
//! without looking any name up, and `check` types the tree and builds the IR in one walk, with
//! the built-in functions of `builtins` as data. Nothing is set up ahead of a compilation.

#![forbid(unsafe_code)]

mod builtins;
mod check;
mod extension;
mod lexer;
pub mod limits;
mod options;
mod preprocess;
mod report;
mod source;
mod syntax;
mod token;
mod types;
mod unit;

use spirula_base::stack::on_deep_stack;
use spirula_base::{Error, Place, Result};
use spirula_ir::Module;
use spirula_spirv::Version;

pub use options::{Directories, Include, Includes, Options, Target};

#[derive(Debug)]
pub struct Compiled {
    /// Verified, with a source location on every instruction.
    pub module: Module,
    pub warnings: Vec<Error>,
    /// The included files, each once, in the order in which they were first read.
    pub dependencies: Vec<String>,
    debug_lines: bool,
}

#[derive(Debug)]
pub struct Preprocessed {
    pub text: String,
    pub warnings: Vec<Error>,
    pub dependencies: Vec<String>,
}

/// Compiles the file called `name`, which holds `source`. An error stands for all that were found:
/// see [`Error::all`].
pub fn compile(name: &str, source: &[u8], options: &Options) -> Result<Compiled> {
    on_deep_stack(|| {
        let (unit, mut report) = preprocess::run(name, source, options)?;
        let declarations = syntax::parse(&unit, &mut report);
        report.stop_at_errors()?;
        let module = check::run(&unit, &declarations, options, &mut report)?;
        module.verify().map_err(|error| error.at(Place::file(name)))?;
        let (warnings, dependencies) = (report.warnings, unit.sources.dependencies());
        Ok(Compiled { module, warnings, dependencies, debug_lines: options.debug_lines })
    })
}

/// Runs only the preprocessor. The text compiles to the same code as the source.
pub fn preprocess(name: &str, source: &[u8], options: &Options) -> Result<Preprocessed> {
    on_deep_stack(|| {
        let (unit, report) = preprocess::run(name, source, options)?;
        let (text, dependencies) = (preprocess::print(&unit), unit.sources.dependencies());
        Ok(Preprocessed { text, warnings: report.warnings, dependencies })
    })
}

/// Whether a file has a `#version` in its first megabyte, as every shader does.
pub fn has_version(source: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(&source[..source.len().min(1 << 20)]).0;
    text.split('#').skip(1).any(|rest| rest.trim_start_matches([' ', '\t']).starts_with("version"))
}

impl Compiled {
    /// The module as SPIR-V of the target's version.
    pub fn into_spirv(mut self) -> Result<spirula_spirv::Module> {
        let file = self.module.context.sources.values().next().map(|it| Place::file(&it.name));
        if !self.debug_lines {
            self.module.context.sources = Default::default();
        }
        let target = Version::new(self.module.version.0, self.module.version.1);
        let spirv = on_deep_stack(|| self.module.export()).map_err(|it| it.at(file.clone()))?;
        if spirv.version() > target {
            return Err(options::needs_version("this shader", spirv.version()).at(file));
        }
        Ok(spirv)
    }
}
