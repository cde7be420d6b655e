//! Each folder of `examples` has a job, whose expected values come from NumPy.

use std::fs;

use crate::{Ended, Folder};

#[test]
fn every_job_passes_on_both_engines() {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap();
    let mut folders = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    folders.retain(|path| path.is_dir());
    assert!(!folders.is_empty());
    for folder in folders {
        for flags in ["", "--engine interp"] {
            println!("{} {flags}", folder.display());
            let mut command = Folder::new().command(&format!("run . {flags}"));
            Ended::from(command.current_dir(&folder).output().unwrap()).says(0, &["ok: all"]);
        }
    }
}
