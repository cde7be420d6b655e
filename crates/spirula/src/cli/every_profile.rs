//! `spirula check --profile all`: one job under each built-in profile.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};
use spirula_base::{Error, Result};
use spirula_info::Fit;
use spirula_ir::AssignmentRule;
use spirula_job::{Divergence, Loaded, Origin};
use spirula_runtime::{Finding, FindingKind, Profile, Severity};

use super::imitation::{
    count_dispatch, dependence, divergence_json, imitating, repeatable_outputs,
};
use super::output;
use super::work::{Outcome, Shared};
use crate::{CheckOptions, Checked, Job};

/// All of a profile that a run depends on: the subgroup size, and the assignment.
type Choices = (u32, Vec<AssignmentRule>);

/// What came of one run, apart from the limits.
#[derive(Clone, Default)]
struct Trial {
    findings: Vec<Finding>,
    /// From the outputs of the default profile.
    divergences: Vec<Divergence>,
}

struct Row {
    profile: &'static Profile,
    subgroup_size: u32,
    fit: Fit,
    trial: Trial,
}

struct Sweep<'a> {
    job: &'a Job,
    options: CheckOptions,
    shared: &'a Shared,
    before: Loaded,
    /// What the default profile left, if it ran to the end.
    reference: Option<Loaded>,
    /// The default profile's comes first.
    trials: Vec<(Choices, Trial)>,
}

pub fn check(
    job: &Job,
    options: CheckOptions,
    deny_warnings: bool,
    shared: &Shared,
) -> Result<Outcome> {
    if options.inner.trace.is_some() {
        return Err(Error::usage("--trace follows one run, so it needs one profile"));
    }
    let before = job.facts.load(&job.reflection)?;
    before.warnings.iter().for_each(|it| shared.warn(it));
    let mut sweep = Sweep { job, options, shared, before, reference: None, trials: Vec::new() };
    let rows: Vec<_> =
        Profile::built_in().map(|profile| sweep.row(profile)).collect::<Result<_>>()?;

    let merged = merge(&rows);
    let fails = |finding: &Finding| deny_warnings || finding.severity == Severity::Error;
    let passed = !merged.iter().any(|(finding, _)| fails(finding));
    let color = output::takes_color(std::io::stdout());
    let mut text = String::new();
    for (finding, profiles) in &merged {
        let mut finding = (*finding).clone();
        finding.notes.push(format!("under {}", profiles.join(", ")));
        text += &(finding.render(color) + "\n\n");
    }
    text += &output::table(["PROFILE", "SUBGROUP", "VERDICT", ""], rows.iter().map(Row::cells));
    let findings = merged.iter().map(|(finding, profiles)| {
        let mut object = finding.to_json();
        object["profiles"] = json!(profiles);
        object
    });
    let (findings, rows) = (Vec::from_iter(findings), Vec::from_iter(rows.iter().map(Row::json)));
    Ok(Outcome {
        passed,
        text,
        json: json!({ "ok": passed, "findings": findings, "profiles": rows }),
    })
}

impl Sweep<'_> {
    fn row(&mut self, profile: &'static Profile) -> Result<Row> {
        let mut job = imitating(self.job, profile);
        let fit = job.fit(&self.before.dispatch()?)?;
        let choices = job.facts.specialization(&job.reflection)?;
        let subgroup_size = choices.subgroup_size.unwrap_or(profile.subgroup_size);
        let assignment = if job.has_matrices() { choices.assignment } else { Vec::new() };
        // A device that cannot run the kernel lends it only its assignment.
        let tried_size = match self.trials.first() {
            Some(&((usual_size, _), _)) if !fit.lacking.is_empty() => usual_size,
            _ => subgroup_size,
        };
        job.facts.subgroup_size.get_or_insert(Origin::named(&profile.name).give(tried_size));
        let choices = (tried_size, assignment);
        let trial = match self.trials.iter().find(|(tried, _)| *tried == choices) {
            _ if !fit.is_meant_for_it => Trial::default(),
            Some((_, trial)) => trial.clone(),
            None => {
                let trial = self.try_out(&job, tried_size).map_err(|error| {
                    error.with_note(format!("this is under the `{}` profile", profile.name))
                })?;
                self.trials.push((choices, trial.clone()));
                trial
            }
        };
        Ok(Row { profile, subgroup_size, fit, trial })
    }

    fn try_out(&mut self, job: &Job, subgroup_size: u32) -> Result<Trial> {
        let shared = self.shared;
        let Checked { findings, report } =
            job.checked(self.options, &shared.control, |loaded| count_dispatch(shared, loaded))?;
        shared.is_printing.store(false, Ordering::Relaxed);
        let findings =
            findings.into_iter().map(|it| it.0).filter(|it| it.kind != FindingKind::Limit);
        let mut trial = Trial { findings: findings.collect(), divergences: Vec::new() };
        let outputs = report.map(|report| report.loaded);
        let Some(&((usual_size, _), _)) = self.trials.first() else {
            self.reference = outputs;
            return Ok(trial);
        };
        if let (Some(reference), Some(outputs)) = (&self.reference, outputs) {
            trial.divergences = Divergence::find(&self.before, reference, &outputs)?;
        }
        // An error explains a difference. Without one, it may come of the order of threads.
        if !trial.divergences.is_empty() && !trial.has_error() {
            let [reference, outputs] = [self.job, job].map(|job| repeatable_outputs(job, shared));
            trial.divergences = Divergence::find(&self.before, &reference?, &outputs?)?;
            let sizes = [usual_size, subgroup_size];
            trial.findings.extend(trial.divergences.first().map(|it| dependence(job, it, sizes)));
        }
        Ok(trial)
    }
}

impl Trial {
    fn has_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

impl Row {
    /// The limits of a device that would not take the kernel anyway are no fault.
    fn findings(&self) -> impl Iterator<Item = &Finding> {
        let limits = self.fit.exceeded.iter().filter(|_| self.fit.lacking.is_empty());
        self.trial.findings.iter().chain(limits)
    }

    fn verdict(&self) -> &'static str {
        match (self.trial.has_error(), self.fit.lacking.is_empty(), self.fit.exceeded.is_empty()) {
            (true, ..) => "wrong",
            (_, false, _) => "unsupported",
            (_, _, false) => "over-limit",
            _ => "ok",
        }
    }

    fn cells(&self) -> [String; 4] {
        // The row says whose these are.
        let own = format!(", which the `{}` profile lacks", self.profile.name);
        let lacks = self.fit.lacking.iter().take(1).map(|finding| {
            finding.message.replacen("the kernel needs", "lacks", 1).replace(&own, "")
        });
        let is_shown_anyway =
            |it: &&Finding| it.kind == FindingKind::Mismatch && !self.trial.divergences.is_empty();
        let mut findings: Vec<_> = self.findings().filter(|it| !is_shown_anyway(it)).collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let first = findings.first().map(|finding| {
            let (kind, line) = (finding.kind.name(), finding.place.as_ref().and_then(|it| it.line));
            let said = match (finding.severity, line) {
                _ if is_told_by_message(finding) => finding.message.clone(),
                (severity, Some(line)) => format!("{}[{kind}] at line {line}", severity.name()),
                (severity, None) => format!("{}[{kind}]", severity.name()),
            };
            match findings.len() {
                1 => said,
                count => format!("{said}, and {} more", count - 1),
            }
        });
        let difference = self.trial.divergences.first().map(Divergence::to_string);
        let details: Vec<_> = first.into_iter().chain(difference).chain(lacks).collect();
        let name = self.profile.name.clone();
        [name, self.subgroup_size.to_string(), self.verdict().into(), details.join("; ")]
    }

    fn json(&self) -> Value {
        json!({
            "name": self.profile.name,
            "subgroup_size": self.subgroup_size,
            "verdict": self.verdict(),
            "findings": Vec::from_iter(self.findings().map(Finding::to_json)),
            "lacks": Vec::from_iter(self.fit.lacking.iter().map(Finding::to_json)),
            "differences": Vec::from_iter(self.trial.divergences.iter().map(divergence_json)),
        })
    }
}

/// Whether its kind and its place say too little, since the message changes with the profile.
fn is_told_by_message(finding: &Finding) -> bool {
    matches!(finding.kind, FindingKind::Limit | FindingKind::Mismatch)
}

/// Each fault once, with the profiles that show it.
fn merge(rows: &[Row]) -> Vec<(&Finding, Vec<&str>)> {
    let mut merged: Vec<(&Finding, Vec<&str>)> = Vec::new();
    for row in rows {
        for finding in row.findings() {
            let is_same = |other: &Finding| {
                (other.kind, other.severity, &other.place)
                    == (finding.kind, finding.severity, &finding.place)
                    && (!is_told_by_message(finding) || other.message == finding.message)
            };
            let name = row.profile.name.as_str();
            match merged.iter_mut().find(|(other, names)| is_same(other) && !names.contains(&name))
            {
                Some((_, names)) => names.push(name),
                None => merged.push((finding, vec![name])),
            }
        }
    }
    merged
}
