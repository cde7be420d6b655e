//! `spirula check` on the kernels of `tests/faults`, whose comments say what it must find.
//! `docs/testing.md` describes those comments.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Ended;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    severity: String,
    kind: String,
    line: Option<u64>,
}

/// What a kernel's `//~` comments ask for. The default asks for no finding.
#[derive(Default)]
struct Marks {
    findings: BTreeSet<Finding>,
    related: BTreeSet<u64>,
}

impl Marks {
    fn read(source: &str) -> Result<Self, String> {
        let mut marks = Self::default();
        for (text, number) in source.lines().zip(1..) {
            let Some((_, mark)) = text.split_once("//~") else { continue };
            let (severity, kind, line) = match Vec::from_iter(mark.split_whitespace())[..] {
                ["related"] => {
                    marks.related.insert(number);
                    continue;
                }
                [severity, kind] => (severity, kind, Some(number)),
                [severity, kind, "anywhere"] => (severity, kind, None),
                _ => return Err(format!("line {number} has an unknown mark")),
            };
            marks.findings.insert(Finding { severity: severity.into(), kind: kind.into(), line });
        }
        Ok(marks)
    }

    /// A reported finding, without its line if that may be anywhere.
    fn comparable(&self, reported: &Value) -> Finding {
        let [severity, kind] =
            ["severity", "kind"].map(|key| reported[key].as_str().unwrap_or_default().to_owned());
        let anywhere = Finding { severity, kind, line: None };
        if self.findings.contains(&anywhere) {
            return anywhere;
        }
        Finding { line: reported["line"].as_u64(), ..anywhere }
    }

    fn compare(&self, kernel: &Path, ended: &Ended) -> Result<(), String> {
        let report: Value =
            serde_json::from_str(&ended.stdout).map_err(|error| format!("no JSON: {error}"))?;
        let reported = report["findings"].as_array().ok_or("no list of findings")?;
        let found = BTreeSet::from_iter(reported.iter().map(|finding| self.comparable(finding)));
        if found != self.findings {
            return Err(format!("expected {:?}, found {found:?}", self.findings));
        }

        let related = reported.iter().filter_map(|finding| finding["related"].as_array()).flatten();
        let lines = BTreeSet::from_iter(related.clone().filter_map(|place| place["line"].as_u64()));
        if !self.related.is_subset(&lines) {
            return Err(format!("expected related lines {:?}, found {lines:?}", self.related));
        }
        for place in reported.iter().chain(related) {
            if place["message"].as_str().is_none_or(str::is_empty) {
                return Err(format!("no message in {place}"));
            }
            let file = place["file"].as_str().and_then(|file| Path::new(file).file_name());
            if place["line"].is_u64() && file != kernel.file_name() {
                return Err(format!("the wrong file in {place}"));
            }
        }

        let ok = self.findings.iter().all(|finding| finding.severity == "warning");
        let status = i32::from(!ok);
        if ended.status != status || report["ok"] != ok {
            return Err(format!("expected status {status} and `ok` {ok}, got {}", ended.status));
        }
        Ok(())
    }
}

/// Checks a kernel, or its twin, as the job that its comments or the file beside it give.
fn check(kernel: &Path, twin: bool) -> Result<(), String> {
    let source = fs::read_to_string(kernel).unwrap();
    let marks = if twin { Marks::default() } else { Marks::read(&source)? };
    let folder = kernel.parent().unwrap();
    let marked_for_folder = marks.findings.iter().any(|finding| folder.ends_with(&finding.kind));
    if !twin && !folder.ends_with("clean") && !marked_for_folder {
        return Err("no mark has the kind of this folder".into());
    }

    let job = kernel.with_extension("toml");
    let flags = source.lines().filter_map(|line| line.strip_prefix("// check:"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirula"));
    command.arg("check").arg(if job.exists() { &job } else { kernel }).arg("--json");
    command.args(flags.flat_map(|flags| shlex::split(flags).unwrap()));
    let output = command.args(twin.then_some("-DFIXED")).output().unwrap();
    if output.status.code().is_none() {
        return Err(output.status.to_string());
    }
    let ended = Ended::from(output);
    marks.compare(kernel, &ended).map_err(|why| format!("{why}\n{}{}", ended.stdout, ended.stderr))
}

/// Fails once, with all the kernels of the folder that fail.
fn check_folder(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults").join(name);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let kernels =
        BTreeSet::from_iter(paths.filter(|path| path.extension() == Some("comp".as_ref())));
    assert!(!kernels.is_empty(), "{name} has no kernel");
    let twins: &[bool] = if name == "clean" { &[false] } else { &[false, true] };
    let mut failures = Vec::new();
    for kernel in &kernels {
        for &twin in twins {
            if let Err(why) = check(kernel, twin) {
                let define = if twin { " -DFIXED" } else { "" };
                failures.push(format!("FAILED {}{define}: {why}", kernel.display()));
            }
        }
    }
    assert!(failures.is_empty(), "{} checks failed\n\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn out_of_bounds() {
    check_folder("out-of-bounds");
}

#[test]
fn misaligned() {
    check_folder("misaligned");
}

#[test]
fn race() {
    check_folder("race");
}

#[test]
fn uninitialized() {
    check_folder("uninitialized");
}

#[test]
fn divergent_barrier() {
    check_folder("divergent-barrier");
}

#[test]
fn non_uniform() {
    check_folder("non-uniform");
}

#[test]
fn undefined() {
    check_folder("undefined");
}

#[test]
fn non_finite() {
    check_folder("non-finite");
}

#[test]
fn limit() {
    check_folder("limit");
}

#[test]
fn no_progress() {
    check_folder("no-progress");
}

#[test]
fn clean() {
    check_folder("clean");
}
