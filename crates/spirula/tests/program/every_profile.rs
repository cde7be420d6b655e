//! `spirula check --profile all`, and as much of `spirula diff` as needs no device.

use serde_json::{Value, json};

use crate::profiles::OWNERS;
use crate::{Ended, Folder};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// Checks 64 invocations of `body`, which is on line 7.
fn check(declarations: &str, body: &str, flags: &str) -> Ended {
    let kernel = format!(
        "#version 460
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Y {{ float y[]; }};
        {declarations}
        void main() {{ uint i = gl_LocalInvocationIndex;
            {body}
        }}"
    );
    let command = format!("check k.comp --groups 1 --zeros y=64 --profile all {flags}");
    Folder::new().with("k.comp", kernel).spirula(&command)
}

/// Those of default, nvidia, amd, intel, mali, adreno and apple.
fn verdicts(report: &Value) -> String {
    let rows = report["profiles"].as_array().unwrap();
    Vec::from_iter(rows.iter().map(|row| row["verdict"].as_str().unwrap())).join(" ")
}

#[test]
fn sums_that_only_round_otherwise_are_alike() {
    let body = "float part = subgroupAdd(1.0 / (i + 1)), sum = 0;
        if (subgroupElect()) parts[gl_SubgroupID] = part;
        barrier();
        for (uint s = 0; s < gl_NumSubgroups; s++) sum += parts[s];
        y[i] = sum;";
    let report = check("shared float parts[16];", body, "--json").says(0, &[]).json();
    assert_eq!(
        (verdicts(&report), &report["findings"]),
        ("ok ok ok ok ok ok ok".into(), &json!([]))
    );
}

#[test]
fn an_assumed_subgroup_size_is_found_with_no_expected_array() {
    let body = "y[i] = subgroupAdd(1.0) / 32;";
    let report = check("", body, "--json").says(1, &[]).json();
    assert_eq!(verdicts(&report), "ok ok wrong wrong wrong wrong ok");
    assert_eq!(report["findings"][0]["kind"], "mismatch");
    assert_eq!(report["findings"][0]["profiles"], json!(["amd", "adreno"]));
    let difference = &report["profiles"][3]["differences"][0];
    assert_eq!(
        [&difference["index"], &difference["got"], &difference["want"]],
        [&json!(0), &json!(0.5), &json!(1.0)]
    );
    check("", body, "")
        .says(1, &["whether subgroups have 32 or 64", "first at index 0: 2.0 instead of 1.0"]);

    let report = check("", body, "--json --subgroup-size 32").says(0, &[]).json();
    assert_eq!(verdicts(&report), "ok ok ok ok unsupported unsupported ok");
}

#[test]
fn a_fault_is_reported_once_with_the_profiles_that_show_it() {
    let body = "if (subgroupElect()) parts[gl_SubgroupID] = 1; y[i] = 1;";
    let report = check("shared float parts[2];", body, "--json").says(1, &[]).json();
    assert_eq!(verdicts(&report), "ok ok ok wrong wrong ok ok");
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&finding["kind"], &finding["line"]), (&json!("out-of-bounds"), &json!(7)));
    assert_eq!(finding["profiles"], json!(["intel", "mali"]));
}

#[test]
fn a_missing_feature_is_no_fault_but_a_passed_limit_is() {
    let double = check("", "y[i] = float(double(i) / 3);", "--json").says(0, &[]).json();
    assert_eq!(verdicts(&double), "ok ok ok ok unsupported ok unsupported");
    assert_eq!(
        (&double["findings"], &double["profiles"][4]["lacks"][0]["line"]),
        (&json!([]), &json!(7))
    );

    let large = check("shared float tile[10000];", "tile[i] = 1; y[i] = tile[i];", "--json");
    assert_eq!(
        verdicts(&large.says(1, &[]).json()),
        "ok ok ok ok over-limit over-limit over-limit"
    );
    assert_eq!(large.json()["findings"][0]["kind"], "limit");
}

#[test]
fn the_order_of_atomics_is_not_taken_for_a_difference() {
    let body = "if (i == 0) y[atomicAdd(next, 1) % 64] = gl_WorkGroupID.x;";
    let flags = "--groups 64 --zeros 1=1 --threads 4";
    check("layout(binding = 1) buffer N { uint next; };", body, flags).says(0, &[]);
}

#[test]
fn an_assumed_assignment_is_found_even_in_a_shape_that_a_device_lacks() {
    let folder = Folder::new().with("k.comp", OWNERS);
    let ended = folder
        .spirula("check k.comp --groups 1 --zeros 0=16x16 --subgroup-size 64 --profile all --json");
    let report = ended.says(1, &["which invocation owns which element"]).json();
    // Intel deals accumulators row by row, as the default does.
    assert_eq!(verdicts(&report), "ok wrong wrong unsupported wrong wrong unsupported");

    let report = folder
        .spirula(&format!("check '{EXAMPLES}/gemm' --profile all --json"))
        .says(0, &[])
        .json();
    assert_eq!(verdicts(&report), "ok ok ok unsupported unsupported unsupported unsupported");
}

#[test]
fn the_subgroup_size_of_a_device_without_the_shape_is_not_held_against_a_kernel() {
    let kernel = "#version 460
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Y { float y[]; };
        #define TILE coopmat<float, gl_ScopeSubgroup, 2, 128, gl_MatrixUseAccumulator>
        void main() {
            coopMatStore(TILE(1), y, 256 * gl_SubgroupID, 128, 0);
            if (gl_NumSubgroups == 1) coopMatStore(TILE(1), y, 256, 128, 0);
        }";
    let command = "check k.comp --groups 1 --zeros y=512 --profile all --json";
    let report = Folder::new().with("k.comp", kernel).spirula(command).says(0, &[]).json();
    assert_eq!(report["profiles"][3]["verdict"], "unsupported");
}

#[test]
fn diff_says_what_it_cannot_take() {
    let folder = Folder::new().with("s.amber", "#!amber\n");
    folder.spirula("diff . --profile amd").says(2, &["takes no --profile"]);
    folder.spirula("diff s.amber").says(2, &["does not take an AmberScript"]);
    folder.spirula("check s.amber --profile all").says(2, &["does not apply to an AmberScript"]);
    folder.spirula("check . --profile all --trace 0:0").says(2, &["one profile"]);
    let mut command = folder.command("diff . --json");
    let ended = Ended::from(command.env("VK_DRIVER_FILES", "absent.json").output().unwrap());
    assert_eq!(ended.says(2, &["Vulkan"]).json()["error"]["kind"], "system");
}
