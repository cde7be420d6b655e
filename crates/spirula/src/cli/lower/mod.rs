//! `spirula lower`: a kernel, or a whole job, for a device that lacks some of its extensions.

mod llvm;

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use spirula_base::stack::on_deep_stack;
use spirula_base::{Error, Result};
use spirula_info::Fit;
use spirula_ir::{Descriptor, Specialization};
use spirula_job::{Reflection, Rewritten};
use spirula_lower::Lowered;
use spirula_runtime::{Dispatch, Kernel, Profile};
use spirula_spirv::{DisassembleOptions, Module};

use super::job_flags::JobFlags;
use super::{STATUSES, module_file, output};
use crate::Job;

#[derive(Args)]
#[command(after_help = STATUSES, args_override_self = true)]
#[command(mut_arg("job", |it| it.value_name("FILE|JOB").help(INPUT)))]
#[command(mut_arg("profile", |it| it.long("for").alias("profile").help(DEVICE).help_heading(None)))]
pub struct Lower {
    /// The file for a kernel (.spv, .spvasm for text, or .ll for LLVM IR), or the folder for a job
    #[arg(long, short, value_name = "FILE|DIR")]
    output: PathBuf,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobFlags,
}

const INPUT: &str = "A kernel, or a job: a job file, its folder, or a kernel with --groups";
const DEVICE: &str =
    "Keep what this device has: a name from `spirula profiles`, or a profile's file";

/// What was done, for the user to hear.
struct Outcome {
    lowered: Lowered,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Lower {
    pub fn execute(self) -> Result<u8> {
        let work = || if self.is_for_llvm() { self.resolve() } else { self.report(&self.lower()?) };
        output::reporting(self.json, || on_deep_stack(work))
    }

    fn report(&self, outcome: &Outcome) -> Result<()> {
        if self.json {
            return output::json(&outcome.json());
        }
        outcome.notes().into_iter().for_each(output::remark);
        outcome.warnings.iter().for_each(output::warning);
        Ok(())
    }

    fn lower(&self) -> Result<Outcome> {
        let is_stdout = self.output.as_os_str() == "-";
        if self.job.script()?.is_some() {
            return Err(Error::usage("`spirula lower` does not take an AmberScript file"));
        } else if is_stdout && (self.json || self.job.describes_dispatch()) {
            return Err(Error::usage(
                "standard output can take only a kernel, and not with --json",
            ));
        }
        let job = self.job.load()?;
        let (kernel, device) = (&job.kernel.0, job.facts.profile.as_deref());
        if kernel.module.is_opencl() {
            let error = Error::unsupported("lowering an OpenCL kernel to Vulkan is not supported");
            return Err(error.at(kernel.module.file()));
        }
        // Whatever the device's own assignment is, slices have the default one.
        let choices =
            Specialization { assignment: Vec::new(), ..job.facts.specialization(&job.reflection)? };
        let mut lowered = spirula_lower::lower(kernel, &choices, device)?;
        let required = job.facts.subgroup_size.as_ref().map(|size| size.value);
        let subgroup_size = lowered.subgroup_size.or(required);
        if self.job.describes_dispatch() {
            lowered.module.entry_points[0].name = "main".into();
        }
        let spirv = lowered.spirv()?;
        let mut warnings =
            device.map_or(Ok(Vec::new()), |it| obstacles(&lowered, subgroup_size, it))?;
        let files = match self.job.describes_dispatch() {
            true => {
                let mut loaded = job.facts.load(&job.reflection)?;
                warnings.append(&mut loaded.warnings);
                let reflection = &Reflection::of(&lowered.module, None)?;
                let (kernel, shapes) = (&spirv.to_bytes(), &lowered.shapes);
                let rewritten = Rewritten { kernel, reflection, subgroup_size, shapes };
                job.facts.write(&mut loaded, &rewritten, &self.output)?
            }
            false => {
                warnings.extend(job.facts.unused_facts(&job.reflection));
                self.write_kernel(&job, &spirv).map(|()| vec![self.output.clone()])?
            }
        };
        Ok(Outcome { lowered, files, warnings })
    }

    fn write_kernel(&self, job: &Job, spirv: &Module) -> Result<()> {
        let is_text = self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("spvasm"));
        module_file::write(&self.output, job.facts.inputs(), |out| match is_text {
            true => spirv.disassemble(out, DisassembleOptions::default()),
            false => out.write_all(&spirv.to_bytes()),
        })
    }
}

/// What else keeps the device from running the kernel.
fn obstacles(
    lowered: &Lowered,
    subgroup_size: Option<u32>,
    device: &Profile,
) -> Result<Vec<String>> {
    let kernel = Kernel { module: lowered.module.clone(), spirv: None };
    let choices = Specialization { subgroup_size, ..Specialization::default() };
    let findings = Fit::of(&kernel, &choices, &Dispatch::default(), device)?.into_findings();
    Ok(findings.into_iter().map(|finding| finding.message).collect())
}

/// The changes, in a sentence.
pub fn summary(changes: &[impl ToString]) -> String {
    match changes {
        [] => "nothing needs lowering".into(),
        _ => format!("lowered {}", list(changes)),
    }
}

fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// What lowering means for a host on any device.
pub fn notes_for_host(Lowered { fixed, shapes, .. }: &Lowered) -> Vec<String> {
    let fixed = (!fixed.is_empty()).then(|| {
        format!("note: these constants are now fixed: {}; --spec chooses other values", list(fixed))
    });
    let shapes = shapes.iter().map(|(tensor, shape)| {
        format!("note: the tensor at {tensor} is now a buffer, and {shape} takes its dimensions")
    });
    fixed.into_iter().chain(shapes).collect()
}

/// The same for `--json`, with what was lowered.
pub fn facts(Lowered { changes, fixed, shapes, .. }: &Lowered) -> [(String, Value); 3] {
    let shape = |(tensor, shape): &(Descriptor, Descriptor)| json!({ "set": tensor.set, "binding": tensor.binding, "shape_binding": shape.binding });
    [
        ("lowered".into(), changes.iter().map(ToString::to_string).collect()),
        ("fixed_constants".into(), fixed.iter().map(|it| it.id).collect()),
        ("tensors".into(), shapes.iter().map(shape).collect()),
    ]
}

impl Outcome {
    fn notes(&self) -> Vec<String> {
        let mut notes = vec![summary(&self.lowered.changes)];
        notes.extend(self.lowered.subgroup_size.map(|size| {
            format!("note: it must run with full subgroups of {size}; --subgroup-size chooses another size")
        }));
        notes.extend(notes_for_host(&self.lowered));
        notes
    }

    fn json(&self) -> Value {
        let mut object = Value::Object(facts(&self.lowered).into_iter().collect());
        object["ok"] = true.into();
        object["subgroup_size"] = self.lowered.subgroup_size.into();
        object["saved"] = self.files.iter().map(|path| path.display().to_string()).collect();
        object["warnings"] = self.warnings.clone().into();
        object
    }
}
