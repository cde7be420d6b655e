//! `spirula compile`: GLSL to SPIR-V, in place of glslc.

mod flags;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use spirula_base::{Error, Result};
use spirula_spirv::{AssembleOptions, DisassembleOptions, Module};

use self::flags::{Flags, Format, Goal, HELP, STAGES};
use super::{module_file, output, status_of};
use crate::compiler::Product;
use crate::kernel::read_source;

#[derive(Args)]
#[command(override_help = HELP, disable_help_flag = true)]
pub struct Compile {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

enum Contents {
    Text(String),
    Module(Box<Module>),
}

impl Compile {
    pub fn execute(self) -> Result<u8> {
        let flags = Flags::parse(&self.arguments)?;
        match flags.goal {
            Goal::Help => output::print(HELP).map(|()| 0),
            Goal::Version => {
                output::print(concat!("spirula ", env!("CARGO_PKG_VERSION"), "\n")).map(|()| 0)
            }
            _ => {
                let errors = flags.inputs.iter().filter_map(|input| flags.build(input).err());
                Ok(errors.inspect(output::error).map(|it| status_of(&it)).max().unwrap_or(0))
            }
        }
    }
}

impl Flags {
    fn build(&self, input: &Path) -> Result<()> {
        let Product { contents, includes, warnings } = self.translate(input)?;
        self.report(warnings)?;
        let file = Some(input).filter(|input| input.as_os_str() != "-");
        let sources: Vec<_> = file.into_iter().chain(includes.iter().map(Path::new)).collect();
        let inputs = || self.inputs.iter().map(PathBuf::as_path).chain(sources.iter().copied());
        let destination = match (&self.output, self.goal) {
            (Some(path), _) => path.clone(),
            (None, Goal::Program) => "a.spv".into(),
            (None, Goal::Text | Goal::Rules) => "-".into(),
            (None, _) => self.default_name(input),
        };
        let (rule_file, target) = match (&self.output, self.goal) {
            (_, Goal::Rules) => (destination.clone(), self.default_name(input)),
            (output, _) => {
                let made = output.as_ref().filter(|output| output.as_os_str() != "-");
                let made = made.cloned().unwrap_or_else(|| self.default_name(input));
                (with_suffix(&made, ".d"), made)
            }
        };
        if self.goal != Goal::Rules {
            module_file::write(&destination, inputs(), |out| self.print(&contents, out))?;
        }
        if self.goal == Goal::Rules || self.writes_rules {
            let target = self.rule_target.clone().unwrap_or_else(|| for_make(&target));
            let needs: Vec<_> = sources.iter().map(|path| for_make(path)).collect();
            let path = self.rule_file.as_ref().unwrap_or(&rule_file);
            module_file::write(path, inputs(), |out| {
                writeln!(out, "{target}: {}", needs.join(" "))
            })?;
        }
        Ok(())
    }

    fn translate(&self, input: &Path) -> Result<Product<Contents>> {
        let (name, source) = read_source(input)?;
        let (contents, includes, warnings) = if Module::recognizes(&source) {
            let options = AssembleOptions { version: self.compiler.spirv, ..Default::default() };
            (Contents::Module(Module::read_with(&name, &source, options)?.into()), vec![], vec![])
        } else if self.goal >= Goal::Text {
            let made = spirula_glsl::preprocess(&name, &source, &self.compiler.options())?;
            (Contents::Text(made.text), made.dependencies, made.warnings)
        } else {
            let made = self.compiler.to_spirv(&name, &source)?;
            (Contents::Module(made.contents.into()), made.includes, made.warnings)
        };
        Ok(Product { contents, includes, warnings })
    }

    fn report(&self, warnings: Vec<Error>) -> Result<()> {
        let is_shown = !self.hides_warnings && self.goal != Goal::Rules;
        let mut warnings = warnings.into_iter().filter(|_| is_shown);
        if self.denies_warnings
            && let Some(first) = warnings.next()
        {
            let error = Error::invalid(first.message()).at(first.place().cloned());
            return Err(error.with_note("-Werror makes this an error").followed_by(warnings));
        }
        warnings.for_each(|warning| output::placed_warning(&warning));
        Ok(())
    }

    fn print(&self, contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
        match (contents, self.format) {
            (Contents::Text(text), _) => out.write_all(text.as_bytes()),
            (Contents::Module(module), _) if self.goal >= Goal::Assembly => {
                module.disassemble(out, DisassembleOptions::default())
            }
            (Contents::Module(module), Format::Binary) => out.write_all(&module.to_bytes()),
            (Contents::Module(module), Format::Numbers) => writeln!(out, "{}", numbers(module)),
            (Contents::Module(module), Format::Initializer) => {
                writeln!(out, "{{{}}}", numbers(module))
            }
        }
    }

    /// In the working folder, `k.comp` gives `k.comp.spv`, and `k.glsl` gives `k.spv`.
    fn default_name(&self, input: &Path) -> PathBuf {
        let has_stage = input.extension().is_some_and(|it| STAGES.map(OsStr::new).contains(&it));
        let stem = if has_stage { input.file_name() } else { input.file_stem() };
        let stem = stem.filter(|&stem| stem != "-").unwrap_or("a".as_ref());
        with_suffix(stem.as_ref(), if self.goal == Goal::Assembly { ".spvasm" } else { ".spv" })
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn for_make(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}

/// The words in hexadecimal, four to a line.
fn numbers(module: &Module) -> String {
    let words: Vec<_> = module.to_words().iter().map(|word| format!("{word:#010x}")).collect();
    words.chunks(4).map(|line| line.join(",")).collect::<Vec<_>>().join(",\n")
}
