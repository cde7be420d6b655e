//! glslc's command line. Its long flags have one dash, which clap cannot read.

use std::path::{Path, PathBuf};

use spirula_base::{Error, Result};
use spirula_job::{split_define, unknown};

use crate::Compiler;
use crate::compiler::spirv_version;

pub const HELP: &str = "\
Compile GLSL compute shaders to SPIR-V, with glslc's flags

Usage: spirula compile [FLAGS] FILE...

A FILE of - is standard input.

Output:
  -o FILE                 Where to write; - is standard output [default: a.spv]
  -c                      Compile each NAME.comp to NAME.comp.spv
  -S                      Write assembly, by default to NAME.comp.spvasm
  -E                      Only preprocess, by default to standard output
  -mfmt=bin|c|num         Write a binary, a C initializer, or numbers with commas

The source:
  -DNAME[=BODY]           Define a macro
  -I DIR                  Look for includes in this folder too
  -fshader-stage=compute  The stage of the files that follow. No other is supported
  -fauto-bind-uniforms    Give each buffer without a binding the lowest free one

The module:
  --target-env=ENV        vulkan1.0 to vulkan1.4 [default: vulkan1.0]
  --target-spv=VERSION    spv1.0 to spv1.6 [default: the newest that ENV takes]
  -O, -Os                 Leave out names and whatever is unused
  -O0                     Keep them [default]
  -fpreserve-bindings     Keep unused buffers, even with -O
  -g                      Record the source text, its lines and its names

Dependencies:
  -M, -MM                 Write a rule for make, instead of compiling
  -MD                     Compile, and write the rule to the output's name with .d
  -MF FILE                Write the rule here
  -MT TARGET              Give the rule this target

Messages:
  -w                      Show no warnings
  -Werror                 Make warnings errors
  -h, --help              Print help
  --version               Print the version

Exit status: 0 all is well; 1 a shader is wrong; 2 it could not be tried.
";

/// glslc's names for stages, which are also the endings of file names.
pub const STAGES: [&str; 14] = [
    "comp", "vert", "frag", "tesc", "tese", "geom", "mesh", "task", "rgen", "rint", "rahit",
    "rchit", "rmiss", "rcall",
];
const LONG_STAGES: [&str; 5] = ["vertex", "fragment", "tesscontrol", "tesseval", "geometry"];

/// What to make. If flags ask for several, the last of this list wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// One module, from one file.
    #[default]
    Program,
    Modules,
    Assembly,
    Text,
    Rules,
    Version,
    Help,
}

#[derive(Clone, Copy, Default)]
pub enum Format {
    #[default]
    Binary,
    Initializer,
    Numbers,
}

#[derive(Default)]
pub struct Flags {
    pub inputs: Vec<PathBuf>,
    pub compiler: Compiler,
    pub goal: Goal,
    pub format: Format,
    pub output: Option<PathBuf>,
    pub writes_rules: bool,
    pub rule_file: Option<PathBuf>,
    pub rule_target: Option<String>,
    pub hides_warnings: bool,
    pub denies_warnings: bool,
    has_stage: bool,
    has_spirv_version: bool,
}

impl Flags {
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let (mut flags, mut rest) = (Self::default(), arguments.iter().map(String::as_str));
        while let Some(argument) = rest.next() {
            match split(argument) {
                Some((flag, "")) => {
                    let lacks = || Error::usage(format!("{flag} needs a value"));
                    flags.set(flag, rest.next().ok_or_else(lacks)?)?;
                }
                Some((flag, value)) => flags.set(flag, value)?,
                None if argument == "-" || !argument.starts_with('-') => flags.add(argument)?,
                None => flags.switch(argument)?,
            }
        }
        if flags.goal < Goal::Version {
            flags.check()?;
        }
        Ok(flags)
    }

    fn add(&mut self, input: &str) -> Result<()> {
        let extension = Path::new(input).extension().and_then(|it| it.to_str());
        if let Some(stage) = extension.filter(|it| !self.has_stage && STAGES.contains(it)) {
            check_stage(stage).map_err(|error| error.at(spirula_base::Place::file(input)))?;
        }
        self.inputs.push(input.into());
        Ok(())
    }

    fn set(&mut self, flag: &str, value: &str) -> Result<()> {
        match (flag, value) {
            ("-o", _) => self.output = Some(value.into()),
            ("-D", _) => self.compiler.defines.push(split_define(value)),
            ("-I", _) => self.compiler.include_dirs.push(value.into()),
            ("-MF", _) => self.rule_file = Some(value.into()),
            ("-MT", _) => self.rule_target = Some(value.into()),
            ("-mfmt", "bin") => self.format = Format::Binary,
            ("-mfmt", "c") => self.format = Format::Initializer,
            ("-mfmt", "num") => self.format = Format::Numbers,
            ("-mfmt", _) => return Err(unknown("format", value, ["bin", "c", "num"])),
            ("-fshader-stage", _) => self.has_stage = check_stage(value).map(|()| true)?,
            ("--target-env", _) => {
                let newest = spirv_version(value)?;
                self.compiler.spirv =
                    self.compiler.spirv.filter(|_| self.has_spirv_version).or(Some(newest));
            }
            ("--target-spv", _) => {
                (self.compiler.spirv, self.has_spirv_version) = (Some(spirv_version(value)?), true);
            }
            ("-x", "glsl") | ("-fentry-point", "main") => {}
            _ => return Err(Error::unsupported(format!("`{flag} {value}` is not supported"))),
        }
        Ok(())
    }

    fn switch(&mut self, flag: &str) -> Result<()> {
        match flag {
            "-c" => self.goal = self.goal.max(Goal::Modules),
            "-S" => self.goal = self.goal.max(Goal::Assembly),
            "-E" => self.goal = self.goal.max(Goal::Text),
            "-M" | "-MM" => self.goal = self.goal.max(Goal::Rules),
            "--version" => self.goal = self.goal.max(Goal::Version),
            "-h" | "--help" => self.goal = Goal::Help,
            "-MD" => self.writes_rules = true,
            "-O" | "-Os" | "-O0" => self.compiler.optimize = flag != "-O0",
            "-g" => self.compiler.debug_info = true,
            "-fauto-bind-uniforms" => self.compiler.auto_bind = true,
            "-fpreserve-bindings" => self.compiler.preserve_bindings = true,
            "-w" => self.hides_warnings = true,
            "-Werror" => self.denies_warnings = true,
            // These mean nothing to a compute shader, but builds give every stage the same flags.
            "-fauto-map-locations" | "-finvert-y" => {}
            _ => {
                let error = Error::usage(format!("the flag `{flag}` is unknown or not supported"));
                return Err(error.with_help("`spirula compile --help` lists the flags"));
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let has_several = self.inputs.len() > 1;
        let has_rules = self.writes_rules || self.goal == Goal::Rules;
        let names_rule = self.rule_file.is_some() || self.rule_target.is_some();
        let mistake = if self.inputs.is_empty() {
            "there is no file to compile"
        } else if has_several && self.goal == Goal::Program {
            "files cannot be linked: -c compiles each to a module of its own"
        } else if has_several && (self.output.is_some() || names_rule) {
            "-o, -MF and -MT are for one file, but there are several"
        } else if names_rule && !has_rules {
            "-MF and -MT need -M or -MD"
        } else {
            return Ok(());
        };
        Err(Error::usage(mistake))
    }
}

/// A flag that takes a value, and as much of that as is joined to it.
fn split(argument: &str) -> Option<(&'static str, &str)> {
    const JOINED: [&str; 6] = ["-o", "-D", "-I", "-MF", "-MT", "-x"];
    const ASSIGNED: [&str; 5] =
        ["-mfmt", "-fshader-stage", "-fentry-point", "--target-env", "--target-spv"];
    let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
    let assigned = ASSIGNED.into_iter().find(|&flag| flag == name).map(|flag| (flag, value));
    assigned.or_else(|| JOINED.into_iter().find_map(|it| Some((it, argument.strip_prefix(it)?))))
}

fn check_stage(stage: &str) -> Result<()> {
    match stage {
        "compute" | "comp" => Ok(()),
        _ if STAGES.contains(&stage) || LONG_STAGES.contains(&stage) => {
            let error = Error::unsupported(format!("the stage `{stage}` is not supported"));
            Err(error.with_note("spirula compiles only compute shaders"))
        }
        _ => Err(unknown("stage", stage, ["compute"])),
    }
}
