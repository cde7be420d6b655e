//! Each folder of `examples` that is no program has a job, whose expected values come from NumPy.

use std::fs;

use crate::{Ended, Folder};

#[test]
fn every_job_passes_on_both_engines_and_under_the_checks() {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap();
    let mut folders = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    folders.retain(|path| path.is_dir() && !path.join("main.rs").exists());
    assert!(!folders.is_empty());
    for folder in folders {
        let runs =
            [("run .", "ok: all"), ("run . --engine interp", "ok: all"), ("check .", "no errors")];
        for (arguments, verdict) in runs {
            println!("{} {arguments}", folder.display());
            let mut command = Folder::new().command(arguments);
            Ended::from(command.current_dir(&folder).output().unwrap()).says(0, &[verdict]);
        }
    }
}

#[test]
fn the_normalisation_passes_at_every_subgroup_size() {
    let job = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/rms-norm");
    for size in [4, 8, 16, 32, 64, 128] {
        let mut command = Folder::new().command(&format!("run . --subgroup-size {size}"));
        Ended::from(command.current_dir(job).output().unwrap()).says(0, &["ok: all 18 elements"]);
    }
}
