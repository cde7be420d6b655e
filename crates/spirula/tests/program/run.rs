//! What a run prints and saves.

use std::fs;

use serde_json::json;

use crate::{Folder, JOB, npy};

#[test]
fn only_what_the_kernel_may_write_is_shown() {
    let ended = Folder::new().spirula("run job.toml --engine interp");
    let report = "y (binding 2 of set 1): f32[2, 2]\n  [2.0, 4.0]\n  [6.0, 8.0]\n  \
                  ok: all 4 elements are exactly as expected\ninterp: compiled in";
    assert!(ended.says(0, &[]).stdout.starts_with(report), "{ended:?}");
    assert_eq!(ended.stderr, "");
}

#[test]
fn a_long_buffer_is_abridged() {
    let flags = "--groups 1 --buffer x=1,2 --zeros y=1000x1000 --push 2,1";
    let rows = "  [1.0, 2.0, 0.0, 0.0, 0.0, ..., 0.0, 0.0]\n";
    let ended = Folder::new().spirula(&format!("run scale.spvasm {flags}"));
    assert_eq!(ended.says(0, &["f32[1000, 1000]", rows]).stdout.lines().count(), 6);
}

#[test]
fn a_mismatch_has_a_count_and_a_worst_element() {
    let folder = Folder::new().with("job.toml", JOB.replace("[2, 4, 6, 8]", "[2, 4.5, 9, 8]"));
    let worst = "the worst is index 2, at [1, 0]: got 6.0, expected 9.0";
    folder.spirula("run job.toml").says(1, &["2 of 4 elements differ", worst]);
    let report = folder.spirula("run job.toml --json --atol 1").says(1, &[]).json();
    let check = &report["checks"][0];
    assert_eq!((&report["ok"], &check["mismatches"]), (&json!(false), &json!(1)));
    assert_eq!(check["worst"], json!({"index": 2, "coordinates": [1, 0], "got": 6.0, "want": 9.0}));
    folder.spirula("run job.toml --atol 3").says(0, &["100% of the tolerance"]);
}

#[test]
fn json_names_the_engine_that_ran_and_has_the_times() {
    let ended = Folder::new().spirula("run . --json --repeat 3 --threads 2");
    let report = ended.says(0, &[]).json();
    let notices = ended.stderr.matches("using the slower interpreter").count();
    assert_eq!(report["engine"], ["jit", "interp"][notices]);
    assert_eq!(report["ok"], true);
    for key in ["compile_ms", "min_ms", "median_ms", "cpu_ms"] {
        assert!(report[key].is_f64(), "{key} in {report}");
    }
}

#[test]
fn the_first_dispatch_is_the_one_that_is_checked_and_saved() {
    let in_place = "kernel = 'scale.spvasm'\ngroups = 1\npush = [{ u32 = 1 }, { f32 = 2 }]
        buffer = [{ name = 'both', binding = 0, data = [3], dtype = 'f32', expect = [6] }]
        view = [{ set = 1, binding = 2, buffer = 'both' }]";
    let folder = Folder::new().with("job.toml", in_place);
    folder.spirula("run job.toml --repeat 4 --out 'new folder'").says(0, &["[6.0]", "4 more"]);
    let saved = fs::read(folder.0.path().join("new folder/both.npy")).unwrap();
    assert!(saved.starts_with(b"\x93NUMPY") && saved.ends_with(&6f32.to_le_bytes()));
}

#[test]
fn an_input_is_never_replaced() {
    let input = npy("<f4", 4, &[0; 16]);
    let folder = Folder::new().with("set1_binding2.npy", &input);
    folder.spirula("run job.toml --buffer y=set1_binding2.npy --out .").says(2, &["is an input"]);
    assert_eq!(fs::read(folder.0.path().join("set1_binding2.npy")).unwrap(), input);
}

#[test]
fn a_buffer_that_is_written_through_its_address_is_shown() {
    let flags = "--groups 1 --push address=out --zeros out=2:u32";
    Folder::new()
        .spirula(&format!("run address.spvasm {flags}"))
        .says(0, &["out: u32[2]\n  [7, 0]"]);
}

#[test]
fn debug_printf_is_shown_once_and_stays_out_of_json() {
    let (folder, command) = (Folder::new(), "run talk.spvasm --entry brief --groups 1 --repeat 2");
    assert_eq!(
        folder.spirula(command).says(0, &[]).stdout.matches("the answer is 42\n").count(),
        1
    );
    let ended = folder.spirula(&format!("{command} --json"));
    assert_eq!(ended.json()["ok"], true);
    assert!(ended.stderr.contains("the answer is 42\n"));
}

#[test]
fn a_closed_pipe_changes_nothing() {
    for (arguments, status) in [("run job.toml", 0), ("run job.toml --push 4,3", 1), ("--help", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let folder = Folder::new();
        let mut command = folder.command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{arguments}");
    }
}

#[test]
fn a_base_group_moves_the_ids_and_not_the_count() {
    let kernel = "#version 450
        layout(binding = 0) buffer Y { uvec4 y[]; };
        void main() { y[gl_WorkGroupID.x - 70000] = uvec4(gl_GlobalInvocationID, gl_NumWorkGroups.x); }";
    let job = |base| {
        format!(
            "kernel = 'ids.comp'\ngroups = 2\nbase_group = {base}\n[[buffer]]\nbinding = 0
            zeros = 8\ndtype = 'u32'\nexpect = [70000, 5, 0, 2, 70001, 5, 0, 2]"
        )
    };
    let folder = Folder::new().with("ids.comp", kernel).with("job.toml", job("[70000, 5]"));
    for command in
        ["run .", "run . --engine interp", "run . --repeat 1", "lower . -o low", "run low"]
    {
        folder.spirula(command).says(0, &[]);
    }
    folder
        .with("job.toml", job("4294967295"))
        .spirula("run .")
        .says(2, &["past the limit of 32 bits"]);
}
