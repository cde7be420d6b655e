//! `spirula run` on AmberScript.

use crate::Folder;

const DOUBLE: &str = include_str!("../../../../examples/double.amber");

#[test]
fn the_status_says_whether_the_expectations_hold() {
    let folder =
        Folder::new().with("a.amber", DOUBLE).with("b.amber", DOUBLE.replace("5 -6", "5 -7"));
    let json = folder.spirula("run a.amber --engine interp --repeat 2 --json").says(0, &[]).json();
    assert_eq!((&json["ok"], &json["expectations"]), (&true.into(), &2.into()));
    assert!(json["engine"] == "interp" && json["median_ms"].is_f64());

    let message = "`numbers` has -6.0 at byte 8, but should have -7.0";
    folder.spirula("run b.amber").says(1, &[message, "^^", "MISMATCH: 1 of 2"]);
    let json = folder.spirula("run b.amber --json").says(1, &[]).json();
    assert!(
        json["ok"] == false && json["failed"] == 1 && json["failures"][0]["message"] == message
    );
}

#[test]
fn a_script_that_cannot_be_tried_has_status_2() {
    let folder = Folder::new().with("a.amber", DOUBLE).with("b.amber", "[compute shader]");
    folder.spirula("run a.amber --groups 2").says(2, &["--groups does not apply"]);
    folder.spirula("run a.amber --subgroup-size 3").says(2, &["power of two"]);
    folder.spirula("run b.amber").says(2, &["starts with `#!amber`"]);
    folder.spirula("run c.amber").says(2, &["cannot read c.amber"]);
}
