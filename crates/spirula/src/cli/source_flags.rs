//! The flags with which a command other than `compile` reads GLSL.

use std::path::PathBuf;

use clap::Args;
use spirula_job::split_define;

use crate::Compiler;

#[derive(Args)]
#[group(skip)]
pub struct SourceFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=BODY]", help_heading = HEADING)]
    defines: Vec<String>,
    /// Look for includes in this folder too
    #[arg(short = 'I', value_name = "DIR", help_heading = HEADING)]
    include_dirs: Vec<PathBuf>,
}

const HEADING: &str = "GLSL kernels";

impl SourceFlags {
    pub fn is_empty(&self) -> bool {
        self.defines.is_empty() && self.include_dirs.is_empty()
    }

    pub fn compiler(&self) -> Compiler {
        let defines = self.defines.iter().map(|text| split_define(text)).collect();
        Compiler { defines, include_dirs: self.include_dirs.clone(), ..Compiler::for_kernels() }
    }
}
