//! `spirula info`: what a kernel needs, reads and writes.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use spirula_base::Result;
use spirula_base::stack::on_deep_stack;
use spirula_info::Info;
use spirula_job::Job;
use spirula_spirv::AssembleOptions;

use super::source_flags::SourceFlags;
use super::{STATUSES, job_flags, module_file, output};

#[derive(Args)]
#[command(after_help = STATUSES, args_override_self = true)]
pub struct Describe {
    /// GLSL, LLVM IR, a binary, assembly or a glslang listing; - is standard input
    file: PathBuf,
    /// Describe only this entry point
    #[arg(long, value_name = "NAME", alias = "entry-point")]
    entry: Option<String>,
    /// Specialization constants, by id or name: 0=64,1=true
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<String>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceFlags,
}

impl Describe {
    pub fn execute(self) -> Result<u8> {
        output::reporting(self.json, || {
            let info = on_deep_stack(|| self.info())?;
            if self.json {
                let mut object = json!(info);
                object["ok"] = true.into();
                return output::json(&object);
            }
            output::print(info.to_string())?;
            info.warnings.iter().for_each(output::warning);
            Ok(())
        })
    }

    fn info(&self) -> Result<Info> {
        let mut job = Job::default();
        job_flags::choose(&mut job, self.entry.as_ref(), &self.spec)?;
        let compiler = self.source.compiler();
        let (module, _) = module_file::read(&self.file, AssembleOptions::default(), &compiler)?;
        Info::of(&module, &job)
    }
}
