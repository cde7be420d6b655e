//! `spirula exec`, on the example client. The driver itself has its own tests.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{Ended, Folder};

/// Something that `cargo test` builds near the program.
fn built(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_BIN_EXE_spirula")).with_file_name(name);
    assert!(
        path.exists(),
        "{} is missing: run all of `cargo test`, which builds it",
        path.display()
    );
    path
}

impl Folder {
    /// Puts the program and the example on the path. The driver stands in for the loader, which a
    /// machine need not have.
    pub fn with_driver(&self, command: &mut Command) {
        let driver = built(&format!("deps/{DLL_PREFIX}spirula_driver{DLL_SUFFIX}"));
        _ = std::os::unix::fs::symlink(&driver, self.0.path().join("libvulkan.so.1"));
        let [programs, examples] =
            ["spirula", "examples/missing-barrier"].map(|it| built(it).with_file_name(""));
        let path =
            std::env::join_paths([programs, examples, "/usr/bin".into(), "/bin".into()]).unwrap();
        command
            .current_dir(self.0.path())
            .env("SPIRULA_DRIVER", driver)
            .env("LD_LIBRARY_PATH", self.0.path())
            .env("PATH", path);
    }

    fn exec(&self, arguments: &str) -> Command {
        let mut command = self.command(&format!("exec {arguments}"));
        self.with_driver(&mut command);
        command
    }

    fn executed(&self, arguments: &str) -> Ended {
        Ended::from(self.exec(arguments).output().unwrap())
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&fs::read(self.0.path().join("report.json")).unwrap()).unwrap()
    }
}

#[test]
fn the_status_is_the_programs_unless_only_a_check_fails() {
    let folder = Folder::new();
    folder.executed("-- sh -c 'exit 7'").says(7, &["dispatched nothing", "--profile"]);
    folder.executed("-- sh -c 'kill -KILL $$'").says(137, &["the program ended with signal"]);
    folder.executed("--check missing-barrier").says(1, &["1 error, no warnings"]);
    folder.executed("--check -- sh -c 'missing-barrier; exit 3'").says(3, &["1 error"]);
    folder.executed("-- no-such-program").says(2, &["cannot run no-such-program"]);
    let ended = folder.executed("missing-barrier");
    assert_eq!((ended.status, ended.stderr.as_str()), (0, ""));
}

#[test]
fn a_report_joins_the_findings_of_all_processes() {
    let folder = Folder::new();
    folder
        .executed("--check --report report.json -- sh -c 'missing-barrier; cd /; missing-barrier'")
        .says(1, &[]);
    let report = folder.report();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    let facts = ["kind", "severity", "file", "line", "count"].map(|key| &finding[key]);
    assert_eq!(json!(facts), json!(["hazard", "error", "square.comp", 7, 2]));
    assert_eq!(
        json!([report["ok"], report["status"], report["pipelines"][1]["name"]]),
        json!([false, 0, "square"])
    );

    folder.executed("--check --report report.json -- missing-barrier --barrier").says(0, &[]);
    assert_eq!(json!([folder.report()["ok"], folder.report()["findings"]]), json!([true, []]));
}

#[test]
fn only_the_pipelines_that_match_are_checked() {
    let folder = Folder::new();
    folder.executed("--check --only 'cube|squ' missing-barrier").says(1, &["hazard"]);
    folder
        .executed("--check --only cube missing-barrier")
        .says(0, &["no pipeline matches `cube`", "`square`"]);
}

#[test]
fn a_capture_is_a_job_and_never_replaces_another() {
    let folder = Folder::new();
    for job in ["'my jobs/0001-square'", "'my jobs/0001-square-2'"] {
        folder
            .executed("--capture 'my jobs' --modules all -- sh -c 'cd /; missing-barrier'")
            .says(0, &["1 job captured"]);
        folder.spirula(&format!("run {job}")).says(0, &["[1, 4, 9, 16]", "ok: all 4 elements"]);
    }
    let module = folder.0.path().join("all").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        fs::read(module).unwrap(),
        fs::read(folder.0.path().join("my jobs/0001-square/kernel.spv")).unwrap()
    );
    folder
        .executed("--capture none --dispatches 2- missing-barrier")
        .says(0, &["no jobs captured"]);
}

#[test]
fn a_wrong_setting_is_refused_before_the_program_runs() {
    let folder = Folder::new().with("input.txt", "kept");
    for (flags, cause) in [
        ("--profile nvidea", "nvidia"),
        ("--subgroup-size 24", "power of two"),
        ("--threads 100000", "limit of 1024"),
        ("--only '('", "regular expression"),
        ("--capture job.toml/jobs", "cannot create"),
        ("--capture jobs --dispatches 0", "numbers from 1"),
        ("--report nowhere/report.json", "cannot write"),
        ("--report input.txt", "command line"),
    ] {
        let ended = folder.executed(&format!("{flags} -- cat input.txt"));
        assert_eq!(ended.says(2, &[cause]).stdout, "", "{flags}");
    }
    folder.executed("--report input.txt -- no-such-program").says(2, &["cannot run"]);
    assert_eq!(fs::read_to_string(folder.0.path().join("input.txt")).unwrap(), "kept");
    let mut command = folder.exec("true");
    Ended::from(command.env("SPIRULA_DRIVER", "gone.so").output().unwrap())
        .says(2, &["gone.so", "SPIRULA_DRIVER"]);
}

#[test]
fn the_manifest_names_the_library() {
    let manifest = Folder::new().executed("--manifest").json();
    assert!(Path::new(manifest["ICD"]["library_path"].as_str().unwrap()).is_file(), "{manifest}");
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let nested = format!(
        "-- nohup '{}' exec -- sh -c 'kill -HUP $$; exit 4'",
        env!("CARGO_BIN_EXE_spirula")
    );
    Folder::new().executed(&nested).says(4, &[]);
}

#[test]
fn a_request_to_stop_reaches_the_program() {
    let folder = Folder::new();
    let mut command =
        folder.exec("-- sh -c 'trap \"exit 5\" TERM; echo ready; while :; do sleep 0.05; done'");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(5));
}
