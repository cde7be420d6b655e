//! Each mistake gets its cause, its place and its exit status, in text and in JSON.

use serde_json::json;

use crate::{Folder, JOB, SCALE, npy};

#[track_caller]
fn fails(folder: &Folder, arguments: &str, status: i32, kind: &str, phrases: &[&str]) {
    assert_eq!(folder.spirula(arguments).says(status, phrases).stdout, "");
    let report = folder.spirula(&format!("{arguments} --json")).says(status, &[]).json();
    assert_eq!(
        (&report["ok"], &report["error"]["kind"]),
        (&json!(false), &json!(kind)),
        "{report}"
    );
}

#[test]
fn a_mistake_in_a_job_file_could_not_be_tried() {
    for (right, wrong, phrases) in [
        ("groups", "group", ["job.toml:2:1", "did you mean `groups`?"]),
        ("scale.spvasm", "absent.spv", ["job.toml:1:10", "cannot read absent.spv"]),
        (", { f32 = 2.0 }", "", ["job.toml:3:17", "take 8 bytes, but 4 were given"]),
        ("set = 1", "set = 3", ["job.toml", "binding 2 of set 1 (`y`) is used by the kernel"]),
        ("set = 1", "element = 1\nset = 1", ["job.toml:13:11", "has no element 1"]),
        ("groups = ", "groups =\u{A0}", ["job.toml:2:", "U+00A0, which only looks like a space"]),
        ("groups", "entry = 'mian'\ngroups", ["job.toml:2:9", "did you mean `main`?"]),
        ("groups", "subgroup_size = 12\ngroups", ["job.toml:2:17", "power of two"]),
        ("groups", "spec = { bais = 1 }\ngroups", ["job.toml:2:10", "did you mean `bias`?"]),
        ("groups", "spec = { 7 = true }\ngroups", ["job.toml:2:14", "f32"]),
    ] {
        let folder = Folder::new().with("job.toml", JOB.replace(right, wrong));
        fails(&folder, "run job.toml", 2, "usage", &phrases);
    }
}

#[test]
fn a_mistake_in_a_flag_could_not_be_tried() {
    for (arguments, phrase) in [
        ("absent.toml", "cannot read absent.toml"),
        ("job.toml --engine gpu", "invalid value 'gpu'"),
        ("job.toml --threads 0", "--threads"),
        ("job.toml --timeout nan", "seconds above 0"),
        ("job.toml --groups 1,2,3,4", "one to three"),
        ("job.toml --push 4,2,1", "one too many"),
        ("job.toml --push -1,2", "-1 is out of range for u32"),
        ("job.toml --buffer z=x.npy", "unknown buffer `z`"),
        ("job.toml --buffer x.npy", "as in 0=x.npy"),
        ("job.toml --buffer 0=16", "zeros:16"),
        ("job.toml --buffer 0=1,2 --buffer x=3,4", "given twice"),
        ("job.toml --out job.toml/new", "job.toml: it is a file, not a folder"),
        ("scale.spvasm", "--groups"),
        ("scale.spvasm --groups 1", "or pass --push VALUES"),
        ("scale.spvasm --groups 1 --push 1,1", "binding 2 of set 1 (`y`) has none either"),
        ("scale.spvasm --groups 1 --push 1,1 --zeros x=1", "--zeros 1:2=COUNT"),
        ("scale.spvasm --groups 1 --push n=1", "lack a value for `factor`"),
        ("talk.spvasm --groups 1", "endless"),
    ] {
        fails(&Folder::new(), &format!("run {arguments}"), 2, "usage", &[phrase]);
    }
}

#[test]
fn a_job_file_under_another_name_is_no_wrong_kernel() {
    let folder = Folder::new().with("job.toml.txt", JOB);
    fails(&folder, "run job.toml.txt", 2, "usage", &["must end in .toml", "job.toml.txt"]);
}

#[test]
fn an_invalid_kernel_is_wrong() {
    let ill_typed = SCALE.replace("%product %bias", "%product %n");
    let line = 1 + ill_typed.lines().position(|line| line.starts_with("%sum")).unwrap();
    let folder =
        Folder::new().with("scale.spvasm", ill_typed).with("cut.spv", b"\x03\x02\x23\x07\0\0");
    fails(&folder, "run job.toml", 1, "invalid", &[&format!("scale.spvasm:{line}")]);
    assert_eq!(folder.spirula("run job.toml --json").json()["error"]["line"], line);
    fails(&folder, "run job.toml --kernel cut.spv", 1, "invalid", &["cut.spv"]);
}

#[test]
fn other_languages_are_not_supported() {
    let folder = Folder::new().with("k.ll", b"BC\xC0\xDE");
    fails(&folder, "run k.ll", 2, "unsupported", &["LLVM bitcode is not supported"]);
}

#[test]
fn booleans_and_arrays_behind_pointers_are_not_silently_reinterpreted() {
    let kernel = "#version 450
        #extension GL_EXT_buffer_reference : require
        layout(local_size_x = 1) in;
        layout(buffer_reference) buffer Ref { float v; };
        layout(binding = 0) buffer Mask { bool mask; };
        layout(push_constant) uniform P { Ref x; };
        void main() { if (mask) x.v = 1; }";
    let folder =
        Folder::new().with("k.comp", kernel).with("mask.npy", npy("|b1", 4, &[0, 1, 0, 0]));
    let folder = folder.with("x.npy", npy("<f8", 1, &[0; 8]));
    let run = |mask, x| {
        folder.spirula(&format!(
            "run k.comp --groups 1 --push address=x --buffer 0={mask} --buffer x={x}"
        ))
    };
    run("mask.npy", "x.npy").says(
        0,
        &[
            "holds booleans of one byte, but binding 0 holds u32",
            "holds f64 (float64), but `x` points to f32 (float32)",
            "give a dtype",
        ],
    );
    assert_eq!(run("mask.npy:u32", "x.npy:f32").says(0, &[]).stderr, "");
}

#[test]
fn a_mismatch_hints_at_missing_workgroups_and_at_a_missing_tolerance() {
    let folder = Folder::new();
    for command in ["run", "check"] {
        folder.spirula(&format!("{command} . --groups 1")).says(1, &["enough workgroups?"]);
        folder.spirula(&format!("{command} . --push 4,2.0001")).says(1, &["may be rounding"]);
        let plainly_wrong = folder.spirula(&format!("{command} . --push 4,3"));
        assert!(
            ["workgroups?", "rounding"]
                .iter()
                .all(|it| !plainly_wrong.says(1, &[]).stdout.contains(it))
        );
    }
}
