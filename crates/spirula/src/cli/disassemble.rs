//! `spirula dis`: any form of a module to assembly or to a glslang listing.

use std::path::PathBuf;

use clap::Args;
use spirula_base::Result;
use spirula_spirv::{AssembleOptions, DisassembleOptions};

use super::source_flags::SourceFlags;
use super::{STATUSES, module_file, output};

#[derive(Args)]
#[command(version, after_help = STATUSES, args_override_self = true)]
pub struct Disassemble {
    /// GLSL, LLVM IR, a binary, assembly or a glslang listing; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the text; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write what `glslang -H` prints, instead of assembly
    #[arg(long, conflicts_with_all = ["raw_id", "no_header", "no_indent", "offsets", "comment", "color"])]
    listing: bool,
    /// Show ids as numbers, instead of names made from debug information and types
    #[arg(long)]
    raw_id: bool,
    /// Leave out the comments that give the version, the generator and the bound
    #[arg(long)]
    no_header: bool,
    /// Start each line at the margin
    #[arg(long)]
    no_indent: bool,
    /// End each line with the instruction's offset in bytes
    #[arg(long)]
    offsets: bool,
    /// Give each section a heading, and repeat each decoration beside its target
    #[arg(long)]
    comment: bool,
    /// Use colours even if the output is not a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Use no colours
    #[arg(long)]
    no_color: bool,
    /// spirv-dis needs this for what spirula always does
    #[arg(long, hide = true)]
    handle_unknown_opcodes: bool,
    #[command(flatten)]
    source: SourceFlags,
}

impl Disassemble {
    pub fn execute(self) -> Result<u8> {
        let (module, sources) =
            module_file::read(&self.file, AssembleOptions::default(), &self.source.compiler())?;
        let is_shown = self.output.as_os_str() == "-" && output::takes_color(std::io::stdout());
        let Self { raw_id, no_header, no_indent, offsets, comment, .. } = self;
        let color = self.color || is_shown && !self.no_color;
        let options = DisassembleOptions { raw_id, no_header, no_indent, offsets, comment, color };
        module_file::write(&self.output, sources, |out| match self.listing {
            true => module.write_listing(out),
            false => module.disassemble(out, options),
        })?;
        Ok(0)
    }
}
