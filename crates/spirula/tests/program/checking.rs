//! What `spirula check` prints, and its flags. `faults` has what it finds.

use serde_json::json;
use spirula::{FindingKind, Job, Severity};

use crate::{Ended, Folder};

/// The first invocation past the end of 50 elements is number 18 of workgroup 1.
const RAGGED: &str = "#version 460
layout(local_size_x = 32) in;
layout(binding = 0) buffer Y { float y[]; };
void put(uint at) { y[at] = 1; }
void main() {
    put(gl_GlobalInvocationID.x);
}";

fn spirula(kernel: &str, arguments: &str) -> Ended {
    Folder::new().with("k.comp", kernel).spirula(arguments)
}

#[test]
fn a_finding_has_its_first_occurrence_and_a_count_at_any_number_of_threads() {
    for threads in [1, 4] {
        let command = format!("check k.comp --groups 8 --zeros y=50 --json --threads {threads}");
        let report = spirula(RAGGED, &command).says(1, &[]).json();
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
        let expected = json!({
            "kind": "out-of-bounds", "severity": "error", "file": "k.comp", "line": 4,
            "workgroup": [1, 0, 0], "invocation": [18, 0, 0], "count": 8 * 32 - 50,
        });
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&finding[field], value, "{field}");
        }
        assert_eq!((&report["ok"], &finding["calls"][0]["line"]), (&json!(false), &json!(6)));
    }
}

#[test]
fn a_module_without_lines_has_its_instruction_quoted() {
    let folder = Folder::new().with("k.comp", RAGGED);
    folder.spirula("compile k.comp -o k.spv").says(0, &[]);
    folder.spirula("check k.spv --groups 2 --zeros 0=50").says(1, &["out-of-bounds", "OpStore"]);
}

#[test]
fn a_warning_fails_only_if_it_is_denied() {
    let kernel = "#version 460
        layout(binding = 0) buffer Y { float y; };
        void main() { y = exp(y); }";
    let command = "check k.comp --groups 1 --buffer 0=[100]";
    spirula(kernel, command).says(0, &["non-finite", "no errors, 1 warning"]);
    spirula(kernel, &format!("{command} --deny-warnings")).says(1, &["non-finite"]);
}

#[test]
fn a_trace_shows_the_values_of_one_invocation() {
    let kernel = "#version 460
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Y { uint y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            uint triple = 3 * i;
            if (i == 0) triple = 1000;
            y[i] = triple;
        }";
    for command in ["run", "check"] {
        let ended =
            spirula(kernel, &format!("{command} k.comp --groups 2 --zeros y=8 --trace 1:3"));
        ended.says(0, &["triple = 21", "y[7] = 21"]);
    }
    spirula(kernel, "check k.comp --groups 2 --zeros y=8 --trace 2:0").says(2, &["workgroup"]);
}

#[test]
fn tables_and_output_parameters_have_names() {
    let kernel = "#version 460
        layout(binding = 0) buffer Y { int y; };
        const int PRIMES[] = { 2, 3, 5 };
        void advance(inout int k) { k += 3; }
        void main() { int k = y; advance(k); y = PRIMES[k]; }";
    spirula(kernel, "check k.comp --groups 1 --zeros 0=1 --trace 0:0")
        .says(1, &["parameter = 3", "`PRIMES[3]` is read"]);
}

#[test]
fn the_library_checks_a_job() {
    let job =
        "kernel = 'k.comp'\ngroups = [2, 1, 1]\n[[buffer]]\nbinding = 0\nzeros = 50\ndtype = 'f32'";
    let folder = Folder::new().with("k.comp", RAGGED).with("job.toml", job);
    let checked = Job::load(folder.0.path().join("job.toml")).unwrap().check().unwrap();
    let [finding] = checked.findings() else { panic!("{checked}") };
    assert!(!checked.passed());
    assert_eq!((finding.kind(), finding.severity()), (FindingKind::OutOfBounds, Severity::Error));
    assert_eq!((finding.line(), finding.count()), (Some(4), 14));
}
