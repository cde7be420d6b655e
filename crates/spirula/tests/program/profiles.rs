//! `spirula profiles`, and what `--profile` changes in a run.

use std::collections::BTreeSet;

use spirula::{Dispatch, Engine, EngineKind, Job, Kernel, Profile, Specialization};

use crate::Folder;

pub const OWNERS: &str = include_str!("kernels/owners.comp");
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// For each element of a 16x16 matrix, its owner and its index there.
fn owners(kind: EngineKind, usage: &str, choices: &Specialization) -> Vec<(usize, usize)> {
    let text = OWNERS.replace("USE gl_MatrixUseAccumulator", &format!("USE gl_MatrixUse{usage}"));
    let text = text.replace("float16_t", "uint16_t");
    let kernel = Kernel::from_bytes("owners.comp", text.as_bytes()).unwrap();
    let pipeline = Engine::new(kind).unwrap().compile(&kernel, choices).unwrap();
    let mut codes = [0u16; 256];
    pipeline.run(&Dispatch::new([1; 3]).buffer(0, &mut codes)).unwrap();
    codes.map(|code| (usize::from(code / 16), usize::from(code % 16))).into()
}

/// The formulas are those of the sources that the profiles cite.
#[test]
fn the_public_assignments_are_followed() {
    type Cell = fn(usize, usize) -> (usize, usize);
    let nvidia: Cell = |lane, i| (lane / 4 + (i & 2) * 4, lane % 4 * 2 + i % 2 + (i & 4) * 2);
    let nvidia_b: Cell = |lane, i| (lane % 4 * 2 + i % 2 + (i & 2) * 4, lane / 4 + (i & 4) * 2);
    let wave32: Cell = |lane, i| (lane / 16 * 8 + i, lane % 16);
    let wave64: Cell = |lane, i| ([0, 8, 4, 12][lane / 16] + i, lane % 16);
    let intel: Cell = |lane, i| (i, lane);
    let intel_a: Cell = |lane, i| (lane / 8 + i / 2 * 2, lane % 8 * 2 + i % 2);
    // Four of Metal's 8x8 matrices, row by row.
    let apple: Cell = |lane, i| {
        let (row, column) = (((lane / 4) & 4) + lane / 2 % 4, ((lane / 4) & 2) * 2 + lane % 2 * 2);
        (row + i / 4 * 8, column + i % 2 + (i & 2) * 4)
    };
    for (name, size, usage, cell) in [
        ("nvidia", 32, "Accumulator", nvidia),
        ("nvidia", 32, "B", nvidia_b),
        ("amd", 32, "Accumulator", wave32),
        ("amd", 64, "B", wave64),
        ("intel", 16, "Accumulator", intel),
        ("intel", 16, "A", intel_a),
        ("apple", 32, "Accumulator", apple),
    ] {
        let choices =
            Specialization::new().subgroup_size(size).profile(&Profile::load(name).unwrap());
        for kind in [EngineKind::Jit, EngineKind::Interpreter] {
            for (at, (lane, index)) in owners(kind, usage, &choices).into_iter().enumerate() {
                assert_eq!(cell(lane, index), (at / 16, at % 16), "{name} {usage} on {kind:?}");
            }
        }
    }
}

#[test]
fn no_two_profiles_have_one_assignment() {
    for usage in ["A", "B", "Accumulator"] {
        let of = |profile| {
            owners(EngineKind::Interpreter, usage, &Specialization::new().profile(&profile))
        };
        assert_eq!(Profile::built_in().map(of).collect::<BTreeSet<_>>().len(), 7, "{usage}");
    }
}

#[test]
fn right_kernels_are_right_under_every_profile() {
    let engine = Engine::new(EngineKind::Interpreter).unwrap();
    for example in ["rms-norm", "gemm", "gemm-qualcomm", "flash-attention"] {
        let job = Job::load(format!("{EXAMPLES}/{example}/job.toml")).unwrap();
        for profile in Profile::built_in() {
            let report = job.clone().profile(&profile).run(&engine).unwrap();
            assert!(report.passed(), "{example} as {}: {report}", profile.name());
        }
    }
}

#[test]
fn the_subgroup_size_comes_from_the_flag_then_the_job_then_the_profile() {
    let kernel = "#version 460\n#extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 1) in; layout(binding = 0) buffer B { uint size; };
        void main() { size = gl_SubgroupSize; }";
    let job = "kernel = 'k.comp'\ngroups = [1, 1, 1]\nbuffer = [{ binding = 0, zeros = 1, dtype = 'u32' }]\n";
    let folder = Folder::new().with("k.comp", kernel).with("free.toml", job);
    let folder = folder.with("fixed.toml", format!("{job}subgroup_size = 32"));
    let folder =
        folder.with("mine.toml", "\u{FEFF}format = 1\r\nname = 'mine'\r\nsubgroup_size = 8\r\n");
    folder.spirula("run free.toml --profile amd --expect 0=[64]").says(0, &[]);
    folder.spirula("run free.toml --profile mine.toml --expect 0=[8]").says(0, &[]);
    let ended = folder.spirula("run fixed.toml --profile amd --expect 0=[32]");
    assert!(!ended.says(0, &[]).stderr.contains("profile"));
    let ended = folder.spirula("run fixed.toml --profile amd --subgroup-size 4 --expect 0=[4]");
    ended.says(
        0,
        &["warning: k.comp: the kernel needs subgroups of 4, which the `amd` profile lacks"],
    );
}

#[test]
fn a_printed_profile_can_be_read_back() {
    let folder = Folder::new();
    folder
        .spirula("profiles")
        .says(0, &["default", "nvidia", "amd", "intel", "mali", "adreno", "apple"]);
    let listed = folder.spirula("profiles --json").json();
    assert_eq!(listed["profiles"][1]["vendor_id"], 0x10DE);
    let text = folder.spirula("profiles Mali").stdout.replace("name = \"mali\"", "name = \"mine\"");
    let folder = folder.with("mine.toml", text);
    folder.spirula("profiles mine.toml -o again.toml").says(0, &[]);
    let mut read = folder.spirula("profiles again.toml --json").json();
    read["profile"]["name"] = "mali".into();
    assert_eq!(read["profile"], listed["profiles"][4]);
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::new().with("p.toml", "format = 1\nname = 'p'\nsubgroupsize = 8");
    folder.spirula("run . --profile nvida").says(2, &["did you mean `nvidia`?", "--profile nvida"]);
    folder.spirula("run . --profile absent.toml").says(2, &["cannot read absent.toml"]);
    folder
        .spirula("run . --profile p.toml")
        .says(2, &["p.toml:3:1", "did you mean `subgroup_size`?"]);
    folder.spirula("run . --profile all").says(2, &["only `spirula check`"]);
    folder.spirula("run . --profile amd --engine vulkan").says(2, &["cannot imitate"]);
    assert_eq!(
        folder.spirula("profiles job.toml --json").says(2, &["no `format`"]).json()["ok"],
        false
    );
}
