//! An endless kernel is stopped by a timeout or by Ctrl-C.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Ended, Folder};

const ENDLESS: &str = "run talk.spvasm --entry endless --groups 1 --json";

#[test]
fn a_timeout_means_that_the_kernel_is_wrong() {
    for engine in ["jit", "interp"] {
        let ended = Folder::new().spirula(&format!("{ENDLESS} --engine {engine} --timeout 0.2"));
        let report = ended.says(1, &["did not finish within 0.2 s"]).json();
        assert_eq!(report["error"]["kind"], "cancelled");
    }
}

#[test]
fn ctrl_c_ends_the_program_with_status_130() {
    let folder = Folder::new();
    let mut command = folder.command(ENDLESS);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut remarks = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(remarks.any(|line| line.unwrap() == "the answer is 42"));
    let interrupt = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    let ended = Ended::from(child.wait_with_output().unwrap());
    assert_eq!(
        ended.says(130, &["interrupted", "0 of 1 workgroups had finished"]).json()["ok"],
        false
    );
}
