//! `spirula check`: one dispatch under all the checks.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use spirula_amber::Script;
use spirula_base::{Error, Result};
use spirula_interp::Trace;
use spirula_runtime::{Finding, FindingKind};

use super::imitation::count_dispatch;
use super::job_flags::{JobFlags, not_for_scripts};
use super::watch::start_counting;
use super::work::{Outcome, Shared, supervise};
use super::{STATUSES, every_profile, flag_syntax, output};
use crate::{CheckOptions, Checked};

#[derive(Args)]
#[command(after_help = STATUSES, args_override_self = true)]
pub struct Check {
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Take a workgroup never to end after this many steps, each a scalar operation in up to 32 invocations
    #[arg(long, value_name = "N", default_value_t = CheckOptions::new().inner.max_steps)]
    max_steps: u64,
    /// Print one invocation's path and values, line by line: 0:5, or 1,2:0,3
    #[arg(long, value_name = "GROUP:INVOCATION")]
    trace: Option<Trace>,
    /// How many threads to use [default: one for each core]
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

impl Check {
    pub fn execute(mut self) -> Result<u8> {
        let has_every_profile = self.job.take_every_profile();
        supervise(self.json, self.timeout, move |shared| self.work(has_every_profile, shared))
    }

    fn work(&self, has_every_profile: bool, shared: &Shared) -> Result<Outcome> {
        let mut options = CheckOptions::new()
            .threads(self.threads.unwrap_or(0) as usize)
            .max_steps(self.max_steps);
        options.inner.trace = self.trace;
        let checked = match self.job.script()? {
            Some(_) if has_every_profile => return Err(not_for_scripts("profile all")),
            None if has_every_profile => {
                return every_profile::check(
                    &self.job.load()?,
                    options,
                    self.deny_warnings,
                    shared,
                );
            }
            Some(path) => self.check_script(path, options, shared)?,
            None => self.job.load()?.checked(options, &shared.control, |loaded| {
                loaded.warnings.iter().for_each(|it| shared.warn(it));
                count_dispatch(shared, loaded);
            })?,
        };
        let passed =
            if self.deny_warnings { checked.findings.is_empty() } else { checked.passed() };
        let findings: Vec<_> = checked.findings.iter().map(|it| it.0.to_json()).collect();
        let text = checked.render(output::takes_color(std::io::stdout()));
        Ok(Outcome { passed, text, json: json!({ "ok": passed, "findings": findings }) })
    }

    fn check_script(&self, path: &Path, options: CheckOptions, shared: &Shared) -> Result<Checked> {
        let (choices, script, checker) =
            (self.job.script_choices()?, Script::read(path)?, options.start()?);
        let prepared = script.prepare_as(&*checker, &choices)?;
        start_counting(&shared.bar, script.group_count());
        let failures = prepared.run(&shared.control.0)?.failures;
        let mismatch = |failure: &Error| Finding {
            place: failure.place().cloned(),
            ..Finding::new(FindingKind::Mismatch, failure.message(), "mend any other finding first")
        };
        let mut findings = checker.take_findings();
        findings.extend(failures.iter().map(mismatch));
        Ok(Checked::new(findings, None))
    }
}
