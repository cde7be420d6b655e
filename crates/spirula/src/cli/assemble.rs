//! `spirula as`: any form of a module to its binary.

use std::path::PathBuf;

use clap::Args;
use spirula_base::Result;
use spirula_spirv::{AssembleOptions, Version};

use super::source_flags::SourceFlags;
use super::{STATUSES, module_file};
use crate::Compiler;

#[derive(Args)]
#[command(version, after_help = STATUSES, args_override_self = true)]
pub struct Assemble {
    /// Assembly, a glslang listing, LLVM IR or a binary; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the binary; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "out.spv")]
    output: PathBuf,
    /// Sets the SPIR-V version: spv1.3, vulkan1.2 and so on [default: the text's, or else 1.6]
    #[arg(long, value_name = "ENV", value_parser = Version::of_target)]
    target_env: Option<Version>,
    /// Give %7 the id 7. Named ids fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
    #[command(flatten)]
    source: SourceFlags,
}

impl Assemble {
    pub fn execute(self) -> Result<u8> {
        let Self { file, output, target_env: version, preserve_numeric_ids, source } = self;
        let (options, usual) =
            (AssembleOptions { version, preserve_numeric_ids }, source.compiler());
        let (module, sources) = module_file::read(
            &file,
            options,
            &Compiler { spirv: version.or(usual.spirv), ..usual },
        )?;
        module_file::write(&output, sources, |out| out.write_all(&module.to_bytes())).map(|()| 0)
    }
}
