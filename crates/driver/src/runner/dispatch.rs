//! Runs one dispatch: fast, under the checks, or for a capture.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use spirula_base::{Error, Result};
use spirula_info::Fit;
use spirula_ir::Specialization;
use spirula_job::Capture;
use spirula_runtime::{Dispatch, Finding, Footprint, Profile};

use crate::command;
use crate::gpu::Gpu;
use crate::hazard::Access;
use crate::launch::Launch;
use crate::order::Task;
use crate::pipeline::{Code, Pipeline};
use crate::report::{note_for, title, warning, whereabouts};

/// The longest part of a capture's name that comes from its pipeline.
const NAME_LENGTH: usize = 60;

struct Run<'a> {
    gpu: &'a Gpu,
    task: &'a Task,
    pipeline: &'a Pipeline,
}

/// Gives its accesses, if it was checked.
pub fn run(
    gpu: &Gpu,
    task: &Task,
    recorded: &command::Dispatch,
    groups: [u32; 3],
) -> Result<Vec<Access>> {
    let (pipeline, settings, code) = (&*recorded.pipeline, &gpu.settings, &*recorded.pipeline.code);
    let (this, is_first) = (Run { gpu, task, pipeline }, pipeline.is_chosen.get().is_none());
    let is_chosen = *pipeline.is_chosen.get_or_init(|| {
        settings
            .only
            .as_ref()
            .is_none_or(|pattern| pipeline.names().any(|name| pattern.matches(&name)))
    });
    let is_checked = is_chosen && settings.checks;
    let is_wanted = match &settings.dispatches {
        Some(numbers) => numbers.contains(task.dispatch),
        None => is_first && !settings.checks,
    };
    let captures = settings.capture.as_deref().filter(|_| is_chosen && (is_wanted || is_checked));
    // Only the checker can tell a capture where addresses lead.
    let checker =
        gpu.checker.as_ref().filter(|_| is_checked || captures.is_some() && code.uses_addresses);
    let engine = checker.map_or(Ok(&*code.fast), |checker| code.checked(checker))?;

    let launch = Launch::new(engine.interface().expect("it runs on the CPU"), recorded, &gpu.heap)?;
    let mut extra = Vec::new();
    let dispatch = &launch.dispatch(groups, &mut extra)?;
    if !launch.faults.is_empty() && !pipeline.was_warned_of.swap(true, Relaxed) {
        launch.faults.iter().for_each(|fault| this.warn(fault.clone()));
    }
    if is_first {
        let start = Instant::now();
        engine.prepare(dispatch)?;
        gpu.reporter.first_dispatch(pipeline, start.elapsed(), is_chosen)?;
    }
    let mut findings = Vec::new();
    if is_checked {
        findings = this.limits_passed(dispatch)?;
    } else if is_first && settings.profile.name != Profile::everything().name {
        this.limits_passed(dispatch)?
            .into_iter()
            .for_each(|it| this.warn(Error::usage(it.message).at(it.place)));
    }
    let capture =
        captures.map(|_| Capture::begin(&code.kernel, &code.choices, dispatch)).transpose()?;
    engine.run(dispatch, &gpu.control)?;

    let (found, footprint) =
        checker.map(|it| (it.take_findings(), it.take_footprint())).unwrap_or_default();
    findings.extend(found.into_iter().filter(|_| is_checked));
    let has_news = this.report(findings)?;
    if let Some((folder, capture)) = captures.zip(capture).filter(|_| is_wanted || has_news) {
        this.save(folder, &capture, &footprint)?;
    }
    Ok(launch.accesses(footprint))
}

impl Run<'_> {
    fn warn(&self, cause: Error) {
        warning(&cause.with_note(note_for(self.task)));
    }

    fn limits_passed(&self, dispatch: &Dispatch) -> Result<Vec<Finding>> {
        let Code { kernel, choices, requires_subgroup_size, .. } = &*self.pipeline.code;
        let subgroup_size = choices.subgroup_size.filter(|_| *requires_subgroup_size);
        let choices = Specialization { subgroup_size, ..choices.clone() };
        Ok(Fit::of(kernel, &choices, dispatch, &self.gpu.settings.profile)?.into_findings())
    }

    /// Gives whether any is new. Those at one line of one module are the same.
    fn report(&self, findings: Vec<Finding>) -> Result<bool> {
        findings.into_iter().try_fold(false, |has_news, mut finding| {
            let line = finding.place.as_ref().map(|it| (&it.file, it.line, it.instruction));
            let limit = finding.notes.first().filter(|_| finding.invocation.is_none());
            let key = format!(
                "{:?}",
                (&self.pipeline.code.module.file, finding.kind, finding.severity, line, limit)
            );
            finding.notes.push(note_for(self.task));
            Ok(self.gpu.reporter.finding(key, &finding)? || has_news)
        })
    }

    fn save(&self, all: &Path, capture: &Capture, footprint: &Footprint) -> Result<()> {
        let (code, name, profile) =
            (&self.pipeline.code, self.pipeline.name(), &self.gpu.settings.profile.name);
        let plain =
            |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
        let name = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
        let stem = format!(
            "{:04}-{}",
            self.task.dispatch,
            String::from_iter(name.chars().map(plain).take(NAME_LENGTH))
        );
        let comment = format!(
            "{}, {}.\nIt expects the results that it had under the `{profile}` profile.",
            title(self.task),
            whereabouts(self.task)
        );
        let addressed = Vec::from_iter(
            footprint.iter().map(|touch| touch.buffer).filter(|_| code.uses_addresses),
        );
        let is_size_chosen = code.requires_subgroup_size || self.gpu.settings.has_subgroup_size;
        self.gpu.reporter.capture(all, &stem, |folder| {
            capture.save(folder, &comment, &addressed, is_size_chosen)
        })
    }
}
