//! `spirula msl`: a kernel as Metal source, and what its host has to know.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use spirula_base::stack::on_deep_stack;
use spirula_base::{Error, Result};
use spirula_job::{Job, Reflection};
use spirula_msl::{BindingMode, Translation};

use super::source_flags::SourceFlags;
use super::{STATUSES, job_flags, lower, module_file, output};
use crate::Kernel;

#[derive(Args)]
#[command(after_help = STATUSES, args_override_self = true)]
pub struct Translate {
    /// GLSL, a binary, assembly or a glslang listing; - is standard input
    file: PathBuf,
    /// Write the source here [default: standard output, or with --json its `source`]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take each descriptor set as one struct, and not each buffer as a parameter
    #[arg(long)]
    argument_buffers: bool,
    /// The entry point, if the kernel has several
    #[arg(long, value_name = "NAME", alias = "entry-point")]
    entry: Option<String>,
    /// Fix specialization constants, by id or name: 0=64,1=true
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<String>,
    /// Print what the host has to know as one JSON object, and nothing else on standard output
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceFlags,
}

impl Translate {
    pub fn execute(self) -> Result<u8> {
        output::reporting(self.json, || {
            let Translation { source, host, lowered, warnings } =
                on_deep_stack(|| self.translate())?;
            if !self.json {
                if !lowered.changes.is_empty() {
                    output::remark(format_args!("note: {}", lower::summary(&lowered.changes)));
                }
                lower::notes_for_host(&lowered).into_iter().for_each(output::remark);
                warnings.iter().for_each(output::warning);
                return Ok(());
            }
            let mut object = json!(host);
            object.as_object_mut().into_iter().for_each(|it| it.extend(lower::facts(&lowered)));
            (object["ok"], object["warnings"]) = (true.into(), warnings.into());
            if self.file_to_write().is_none() {
                object["source"] = source.into();
            }
            output::json(&object)
        })
    }

    fn file_to_write(&self) -> Option<&Path> {
        let standard = (!self.json).then_some(Path::new("-"));
        self.output.as_deref().filter(|path| path.as_os_str() != "-").or(standard)
    }

    fn translate(&self) -> Result<Translation> {
        if self.file.is_dir() {
            return Err(Error::usage(format!(
                "{} is a folder: name the kernel's own file",
                self.file.display()
            )));
        }
        let kernel = Kernel::load_with(&self.file, &self.source.compiler())?;
        let mut job = Job::default();
        job_flags::choose(&mut job, self.entry.as_ref(), &self.spec)?;
        let reflection = Reflection::of_choices(&kernel.0.module, self.entry.as_deref())?;
        let mode = if self.argument_buffers {
            BindingMode::ArgumentBuffers
        } else {
            BindingMode::Discrete
        };
        let mut translation =
            spirula_msl::translate(&kernel.0, &job.specialization(&reflection)?, mode)?;
        translation.warnings.extend(job.unused_facts(&reflection));
        if let Some(path) = self.file_to_write() {
            let sources = kernel.source_files().chain([self.file.clone()]);
            module_file::write(path, sources, |out| out.write_all(translation.source.as_bytes()))?;
        }
        Ok(translation)
    }
}
