//! `spirula doctor` and `spirula completions`.

use std::process::Command;

use crate::{Ended, Folder};

#[test]
fn the_doctor_names_the_driver_and_the_devices() {
    let folder = Folder::new();
    let mut command = folder.command("doctor --json");
    folder.with_driver(&mut command);
    let report =
        Ended::from(command.env("SPIRULA_CACHE", "kept").output().unwrap()).says(0, &[]).json();
    assert!(report["driver"]["found"].as_str().unwrap().ends_with("libspirula_driver.so"));
    let device = &report["devices"]["found"][0];
    assert!(device["name"].as_str().unwrap().starts_with("spirula"), "{report}");
    assert_eq!([&device["vulkan"], &report["cache"]], ["1.3", "kept"]);
}

#[test]
fn what_is_missing_comes_with_its_remedy_and_is_no_failure() {
    let folder = Folder::new();
    let alone = folder.0.path().join("spirula");
    // By another process, since a file that this one has open for writing cannot be run.
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_spirula"))
            .arg(&alone)
            .status()
            .unwrap()
            .success()
    );
    let mut doctor = Command::new(&alone);
    doctor.arg("doctor").envs([
        ("SPIRULA_LLVM", "absent.so"),
        ("SPIRULA_DRIVER", ""),
        ("VK_DRIVER_FILES", "absent.json"),
    ]);
    let remedies =
        ["install LLVM", "cargo build --release -p spirula-driver", "which needs no device"];
    Ended::from(doctor.output().unwrap()).says(0, &remedies).says(0, &["built in"]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::new();
    let script = folder.spirula("completions bash").says(0, &[]).stdout.clone();
    let complete = |words: &str, last: &str, before: &str| {
        let line = format!(
            "COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _spirula spirula {last} {before}; echo ${{COMPREPLY[@]}}"
        );
        Ended::from(
            Command::new("bash").args(["-c", &format!("{script}\n{line}")]).output().unwrap(),
        )
        .stdout
    };
    assert_eq!(complete("spirula che", "che", "spirula"), "check\n");
    assert_eq!(complete("spirula run --engine i", "i", "--engine"), "interp\n");
    for shell in ["zsh", "fish"] {
        folder.spirula(&format!("completions {shell}")).says(0, &["deny-warnings"]);
    }
}
