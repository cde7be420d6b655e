//! The variables that choose the JIT's library and target.

use crate::{Ended, Folder};

fn run_with(variable: &str, value: &str) -> Ended {
    let folder = Folder::new();
    Ended::from(folder.command("run . --repeat 2 --json").env(variable, value).output().unwrap())
}

#[test]
fn without_libllvm_the_interpreter_runs_and_the_remedy_is_given_once() {
    let ended = run_with("SPIRULA_LLVM", "absent.so");
    assert_eq!(ended.says(0, &["using the slower interpreter"]).json()["engine"], "interp");
    assert_eq!(ended.stderr.lines().count(), 1);
    if !spirula_jit::Target::available().is_empty() {
        ended.says(0, &["absent.so", "install LLVM"]);
    }
}

#[test]
fn a_target_that_the_machine_lacks_is_a_mistake() {
    run_with("SPIRULA_TARGET", "mmx").says(2, &["SPIRULA_TARGET is `mmx`"]);
    assert!(!run_with("SPIRULA_TARGET", "").says(0, &[]).stderr.contains("SPIRULA_TARGET"));
}
