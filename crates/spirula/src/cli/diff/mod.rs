//! `spirula diff`: a real Vulkan device against the reference, which imitates it.

mod verdict;

use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use spirula_base::{Error, ErrorKind, Result};
use spirula_job::{Divergence, Loaded, Origin};
use spirula_runtime::{Finding, FindingKind, Profile, Severity};

use self::verdict::{DeviceRun, Evidence, Verdict, endangers_device};
use super::imitation::{
    count_dispatch, dependence, divergence_json, imitating, outputs, repeatable_outputs,
};
use super::job_flags::JobFlags;
use super::work::{Outcome, Shared, supervise};
use super::{flag_syntax, output};
use crate::{CheckOptions, Checked, Engine, Job};

const STATUSES: &str = "Exit status: 0 they agree; 1 the kernel is at fault, or the device differs; \
                        2 it could not be tried.";

#[derive(Args)]
#[command(after_help = STATUSES, args_override_self = true)]
#[command(mut_arg("profile", |flag| flag.hide(true)))]
pub struct Diff {
    /// Take a workgroup never to end after this many steps on the reference
    #[arg(long, value_name = "N", default_value_t = CheckOptions::new().inner.max_steps)]
    max_steps: u64,
    /// How many threads the reference uses [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", value_parser = flag_syntax::seconds)]
    timeout: Option<Duration>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobFlags,
}

impl Diff {
    pub fn execute(self) -> Result<u8> {
        supervise(self.json, self.timeout, move |shared| self.work(shared))
    }

    fn work(&self, shared: &Shared) -> Result<Outcome> {
        if self.job.script()?.is_some() {
            return Err(Error::usage("`spirula diff` does not take an AmberScript file")
                .with_help("run it with `--engine vulkan`, and check it with `spirula check`"));
        }
        if self.job.profile.is_some() {
            return Err(Error::usage(
                "`spirula diff` takes no --profile: it imitates the device itself",
            ));
        }
        let job = self.job.load()?;
        if job.reflection.signature.is_some() {
            let error = Error::unsupported("`spirula diff` of an OpenCL kernel is not supported");
            return Err(error.with_help("no Vulkan device runs it: use `spirula check`"));
        }
        let device = crate::Profile::of_device()?.0;
        let evidence = self.gather(&job, &device, shared)?;
        let verdict = evidence.verdict()?;

        let color = output::takes_color(std::io::stdout());
        let reports: String =
            evidence.findings.iter().map(|it| it.render(color) + "\n\n").collect();
        let json = json!({
            "ok": verdict == Verdict::Agree,
            "verdict": verdict.name(),
            "device": evidence.device,
            "subgroup_size": evidence.subgroup_size,
            "device_ran": matches!(evidence.run, DeviceRun::Finished(_)),
            "findings": Vec::from_iter(evidence.findings.iter().map(Finding::to_json)),
            "differences": Vec::from_iter(evidence.divergences().iter().map(divergence_json)),
            "unchanged": evidence.unchanged,
        });
        Ok(Outcome {
            passed: verdict == Verdict::Agree,
            text: reports + &evidence.text(verdict),
            json,
        })
    }

    fn gather(&self, job: &Job, device: &Profile, shared: &Shared) -> Result<Evidence> {
        let imitation = imitating(job, device);
        let mut before = job.facts.load(&job.reflection)?;
        before.warnings.iter().for_each(|it| shared.warn(it));
        if let Some(lack) = imitation.fit(&before.dispatch()?)?.lacking.into_iter().next() {
            let error = Error::unsupported(lack.message).at(lack.place);
            let error = lack.notes.into_iter().fold(error, Error::with_note);
            return Err(error.with_note(format!("that is the profile of {}", device.description)));
        }
        let options = CheckOptions::new()
            .threads(self.threads.unwrap_or(0) as usize)
            .max_steps(self.max_steps);
        let Checked { findings, report } =
            imitation.checked(options, &shared.control, |loaded| count_dispatch(shared, loaded))?;
        shared.is_printing.store(false, Ordering::Relaxed);
        let required = job.facts.subgroup_size.as_ref().map(|size| size.value);
        let mut evidence = Evidence {
            device: device.description.clone(),
            subgroup_size: required.unwrap_or(device.subgroup_size),
            findings: findings.into_iter().map(|finding| finding.0).collect(),
            run: DeviceRun::Skipped,
            unchanged: Vec::new(),
        };
        let is_safe = !evidence.findings.iter().any(endangers_device);
        let Some(reference) = report.filter(|_| is_safe).map(|report| report.loaded) else {
            return Ok(evidence);
        };
        evidence.run = match on_device(job, device, shared) {
            Ok(outputs) => {
                evidence.unchanged = unchanged(&before, &reference, &outputs);
                DeviceRun::Finished(Divergence::find(&before, &reference, &outputs)?)
            }
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => DeviceRun::Failed(error),
        };
        let explains =
            |it: &Finding| it.severity == Severity::Error && it.kind != FindingKind::Mismatch;
        if !evidence.divergences().is_empty()
            && job.has_matrices()
            && !evidence.findings.iter().any(explains)
        {
            let finding = assumed_assignment(job, device, &before, shared)?;
            evidence.findings.splice(..0, finding);
        }
        Ok(evidence)
    }
}

/// A driver that has several subgroup sizes may take any, unless one is required.
fn on_device(job: &Job, device: &Profile, shared: &Shared) -> Result<Loaded> {
    let mut job = job.clone();
    if device.subgroup_sizes.as_ref().is_some_and(|sizes| sizes.len() > 1) {
        job.facts
            .subgroup_size
            .get_or_insert(Origin::named(&device.name).give(device.subgroup_size));
    }
    outputs(&job, &Engine::device_under_test()?, shared)
}

fn unchanged(before: &Loaded, reference: &Loaded, device: &Loaded) -> Vec<String> {
    let is_kept = |index: usize| {
        let old = &*before.buffers[index].contents.bytes;
        [reference, device].iter().all(|after| *after.buffers[index].contents.bytes == *old)
    };
    let outputs = before.buffers.iter().enumerate().filter(|(_, buffer)| buffer.is_output);
    outputs.filter(|&(index, _)| is_kept(index)).map(|(_, buffer)| buffer.to_string()).collect()
}

/// A device does not say who owns which element, so before it is blamed, other assignments are tried.
fn assumed_assignment(
    job: &Job,
    device: &Profile,
    before: &Loaded,
    shared: &Shared,
) -> Result<Option<Finding>> {
    let reference = repeatable_outputs(&imitating(job, device), shared)?;
    for other in Profile::built_in().filter(|other| other.assignment != device.assignment) {
        let profile = Profile { assignment: other.assignment.clone(), ..device.clone() };
        let outputs = repeatable_outputs(&imitating(job, &profile), shared)?;
        if let Some(divergence) = Divergence::find(before, &reference, &outputs)?.first() {
            let mut finding = dependence(job, divergence, [device.subgroup_size; 2]);
            finding
                .notes
                .push(format!("that is with the assignment of the `{}` profile", other.name));
            return Ok(Some(finding));
        }
    }
    Ok(None)
}
