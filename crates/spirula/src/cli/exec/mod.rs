//! `spirula exec`: a program on spirula's Vulkan driver.

mod child;
pub mod driver;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use serde_json::json;
use spirula_base::{Error, Result};
use spirula_exec::{Numbers, Pattern, Settings, Summary, variable};
use spirula_job::{check_output, file_error, replaces, write_file};
use spirula_runtime::Severity;
use tempfile::TempDir;

use super::{WRONG, output};
use crate::check::counted;

const STATUSES: &str = "Exit status: the program's, or 1 if that is 0 and a check found an error; \
    2 if it could not be started.";

#[derive(Args)]
#[command(after_help = STATUSES)]
pub struct Exec {
    /// Report this device: the name of a profile, or its file
    #[arg(long, value_name = "NAME")]
    profile: Option<PathBuf>,
    /// The size of subgroups, for pipelines that require none
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Run every dispatch under the checks, and find missing barriers
    #[arg(long)]
    check: bool,
    /// Check and capture only the pipelines with a name that matches this regular expression
    #[arg(long, value_name = "PATTERN")]
    only: Option<Pattern>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Take a workgroup never to end after this many steps, as `spirula check` does
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Write the findings there, as one JSON object
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Run commands that nothing orders in the worst legal order
    #[arg(long)]
    reorder: bool,
    /// Save dispatches as jobs: each pipeline's first, or with --check those with a new finding
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// Capture the dispatches with these numbers: 3,10-12,20-
    #[arg(long, value_name = "NUMBERS", requires = "capture")]
    dispatches: Option<Numbers>,
    /// Save every shader module there, under the name that findings give it
    #[arg(long, value_name = "DIR")]
    modules: Option<PathBuf>,
    /// Print the driver's manifest, for VK_DRIVER_FILES, and run nothing
    #[arg(long, exclusive = true)]
    manifest: bool,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present = "manifest", trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub fn execute(self) -> Result<u8> {
        let manifest_text = driver::manifest()?;
        let Some((program, arguments)) = self.command.split_first() else {
            return output::print(manifest_text).map(|()| 0);
        };
        let folder = TempDir::with_prefix("spirula-")
            .map_err(|cause| file_error("write into", &std::env::temp_dir(), cause))?;
        let [manifest, journal] = ["driver.json", "journal"].map(|name| folder.path().join(name));
        let variables = self.variables(&journal)?;
        let settings =
            Settings::read(|name| variables.get(name).cloned().or_else(|| std::env::var_os(name)))?;
        // What would fail at the end of a long run is tried first.
        write(&manifest, manifest_text)?;
        write(&journal, "")?;
        if let Some(path) = &self.report {
            check_output(path, self.profile.as_slice())?;
            check_report(path, &self.command)?;
        }
        for path in settings.capture.iter().chain(&settings.modules) {
            fs::create_dir_all(path).map_err(|cause| file_error("create", path, cause))?;
        }

        let mut command = Command::new(program);
        driver::choose(command.args(arguments).envs(variables), &manifest);
        let status = child::run(&mut command)?;
        let summary = Summary::read(&journal)?;
        let passed = self.conclude(&summary, &settings, status)?;
        Ok(if status == 0 && !passed { WRONG } else { status })
    }

    /// Paths are absolute, since the program may change its folder.
    fn variables(&self, journal: &Path) -> Result<BTreeMap<&'static str, OsString>> {
        let absolute = |path: Option<&Path>| {
            let whole = path.map(|path| {
                std::path::absolute(path).map_err(|cause| file_error("find", path, cause))
            });
            Ok::<_, Error>(whole.transpose()?.map(OsString::from))
        };
        let profile = match self.profile.as_deref() {
            Some(name)
                if spirula_runtime::Profile::named(&name.to_string_lossy()).is_ok()
                    || !name.exists() =>
            {
                Some(name.into())
            }
            file => absolute(file)?,
        };
        fn text(value: Option<impl ToString>) -> Option<OsString> {
            value.map(|value| value.to_string().into())
        }
        let all = [
            (variable::PROFILE, profile),
            (variable::SUBGROUP_SIZE, text(self.subgroup_size)),
            (variable::THREADS, text(self.threads)),
            (variable::CHECK, text(self.check.then_some(1))),
            (variable::MAX_STEPS, text(self.max_steps)),
            (variable::ONLY, text(self.only.as_ref())),
            (variable::REORDER, text(self.reorder.then_some(1))),
            (variable::CAPTURE, absolute(self.capture.as_deref())?),
            (variable::DISPATCHES, text(self.dispatches.as_ref())),
            (variable::MODULES, absolute(self.modules.as_deref())?),
            (variable::JOURNAL, absolute(Some(journal))?),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    /// Sums up on standard error, writes the report, and gives whether the checks passed.
    fn conclude(&self, summary: &Summary, settings: &Settings, status: u8) -> Result<bool> {
        let Summary { pipelines, findings, captures, losses } = summary;
        if let Some(cause) = losses.first() {
            output::warning(format_args!(
                "the device was lost, and ran nothing after that: {cause}"
            ));
        } else if pipelines.is_empty() {
            output::warning("the program dispatched nothing on spirula's device");
            if settings.profile.device_type == spirula_runtime::profile::DeviceType::Cpu {
                output::remark(
                    "note: some programs skip a CPU device unless they are told to use it; `--profile` gives them a GPU",
                );
            }
        } else if let Some(pattern) =
            settings.only.as_ref().filter(|_| pipelines.iter().all(|it| !it.chosen))
        {
            output::warning(format_args!(
                "no pipeline matches `{pattern}`; the first is `{}`",
                pipelines[0].name
            ));
        }
        if let Some(folder) = self.capture.as_ref().or(settings.capture.as_ref()) {
            output::remark(format_args!(
                "{} captured in {}",
                counted(captures.len(), "job"),
                folder.display()
            ));
        }
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| {
            findings.values().filter(|it| it["severity"] == severity.name()).count()
        });
        if settings.checks {
            output::remark(format_args!(
                "{}, {}",
                counted(errors, "error"),
                counted(warnings, "warning")
            ));
        }
        let passed = errors == 0 && !(self.deny_warnings && warnings > 0);
        if let Some(path) = &self.report {
            let report = json!({
                "ok": passed && losses.is_empty(),
                "checked": settings.checks,
                "status": status,
                "findings": Vec::from_iter(findings.values()),
                "lost": losses.first(),
                "captures": captures,
                "pipelines": pipelines,
            });
            write(path, format!("{report}\n"))?;
        }
        Ok(passed && (losses.is_empty() || !settings.checks))
    }
}

fn write(path: &Path, text: impl AsRef<[u8]>) -> Result<()> {
    write_file(path, |file| file.write_all(text.as_ref()))
}

/// It must be writable, and no file that the command line names. What it holds stays until the end.
fn check_report(path: &Path, command: &[OsString]) -> Result<()> {
    let values = command.iter().filter_map(|word| Some(word.to_str()?.split_once('=')?.1));
    if replaces(path, command) || replaces(path, &Vec::from_iter(values)) {
        return Err(file_error("write", path, "it is on the program's command line"));
    }
    let is_new = !path.exists();
    File::options()
        .append(true)
        .create(true)
        .open(path)
        .map_err(|cause| file_error("write", path, cause))?;
    if is_new {
        _ = fs::remove_file(path);
    }
    Ok(())
}
