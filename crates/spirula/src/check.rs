//! Runs a job under the checks, and gathers all that they find.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use spirula_base::ErrorKind;
use spirula_info::Fit;
use spirula_interp::Checker;
use spirula_job::Loaded;
use spirula_runtime::{FindingKind, Severity};

use crate::job::Prepared;
use crate::{Control, Engine, Error, Finding, Job, Report, Result, preview};

/// How to [check](Job::check_with) a job.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct CheckOptions {
    threads: usize,
    pub(crate) inner: spirula_interp::CheckOptions,
}

impl CheckOptions {
    /// One thread for each core, and 300 million steps for each workgroup.
    pub fn new() -> Self {
        Self::default()
    }

    /// 0 means one for each core. What is found does not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// After this many steps, a workgroup is taken never to end. A step is one scalar operation
    /// in up to 32 invocations.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.inner.max_steps = steps;
        self
    }

    pub(crate) fn start(self) -> spirula_base::Result<Arc<Checker>> {
        Checker::new(NonZeroUsize::new(self.threads), self.inner).map(Arc::new)
    }
}

/// What the checks found in a job. `Display` gives the reports, and a line that counts them.
#[derive(Debug)]
pub struct Checked {
    /// Those of the device profile first, then in order of occurrence, then the mismatches.
    pub(crate) findings: Vec<Finding>,
    pub(crate) report: Option<Report>,
}

impl Job {
    /// Runs the job on the interpreter, and looks for what could go otherwise on a real device.
    ///
    /// A fault of the kernel is no error: see [`Checked::passed`].
    pub fn check(&self) -> Result<Checked> {
        self.check_with(CheckOptions::new(), &Control::new())
    }

    /// As [`Self::check`], with options, and under a control that can watch and stop it.
    pub fn check_with(&self, options: CheckOptions, control: &Control) -> Result<Checked> {
        self.checked(options, control, |_| ()).map_err(Error)
    }

    /// `starting` sees the buffers just before the dispatch.
    pub(crate) fn checked(
        &self,
        options: CheckOptions,
        control: &Control,
        starting: impl FnOnce(&mut Loaded),
    ) -> spirula_base::Result<Checked> {
        let (job, checker) = (self.with_instruction_text(), options.start()?);
        let Prepared { pipeline, mut loaded, .. } =
            match job.prepare(&Engine::checking(checker.clone())) {
                Ok(prepared) => prepared,
                Err(error) => return job.explained_by_profile(error),
            };
        let mut findings = job.fit(&loaded.dispatch()?)?.into_findings();
        starting(&mut loaded);
        job.dispatch(&*pipeline, &mut loaded, control)?;
        findings.extend(checker.take_findings());
        let has_ended = findings.iter().all(|it| it.kind != FindingKind::NoProgress);
        let report = has_ended.then(|| Report::new(loaded)).transpose()?;
        findings.extend(report.iter().flat_map(|report| job.mismatches(report)));
        Ok(Checked::new(findings, report))
    }

    fn explained_by_profile(&self, error: spirula_base::Error) -> spirula_base::Result<Checked> {
        let fit =
            self.facts.load(&self.reflection).and_then(|mut loaded| self.fit(&loaded.dispatch()?));
        match fit {
            Ok(fit) if explains(&fit, &error) => Ok(Checked::new(fit.into_findings(), None)),
            _ => Err(error),
        }
    }

    fn mismatches(&self, report: &Report) -> Vec<spirula_runtime::Finding> {
        let results =
            report.loaded.buffers.iter().zip(&report.comparisons).zip(&self.facts.buffers);
        let mismatches = results.filter_map(|((buffer, comparison), spec)| {
            let comparison = comparison.as_ref().filter(|it| it.mismatches > 0)?;
            let message = format!(
                "{} of the {} elements of {buffer} are not as expected",
                comparison.mismatches, comparison.count
            );
            let remedy =
                "mend any other finding first; `spirula run --heatmap` shows where it is wrong";
            Some(spirula_runtime::Finding {
                place: spec.expect.as_ref().map(|expect| expect.origin.place()),
                notes: comparison
                    .worst
                    .iter()
                    .map(preview::describe)
                    .chain(preview::likely_cause(comparison))
                    .collect(),
                ..spirula_runtime::Finding::new(FindingKind::Mismatch, message, remedy)
            })
        });
        mismatches.collect()
    }
}

/// A kernel that is past the engine's limits is mostly past the profile's too, which is a finding.
pub(crate) fn explains(fit: &Fit, error: &spirula_base::Error) -> bool {
    !fit.lacking.is_empty() || error.kind() == ErrorKind::Unsupported && !fit.exceeded.is_empty()
}

impl Checked {
    pub(crate) fn new(findings: Vec<spirula_runtime::Finding>, report: Option<Report>) -> Self {
        Self { findings: findings.into_iter().map(Finding).collect(), report }
    }

    /// Whether no finding is an error.
    pub fn passed(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    /// One for each kind and line.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What the kernel left in its buffers, if it ran to its end.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|it| it.severity() == severity).count()
    }

    pub(crate) fn render(&self, color: bool) -> String {
        let counts =
            [Severity::Error, Severity::Warning].map(|it| counted(self.count(it), it.name()));
        let reports: String = self.findings.iter().map(|it| it.0.render(color) + "\n\n").collect();
        format!("{reports}{}\n", counts.join(", "))
    }
}

/// As in "no errors", "1 error" and "2 errors".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}
