//! Jobs given by flags, and flags that override a file.

use crate::{Folder, npy};

const X: &[u8] = &[0, 0, 0x80, 0x3F, 0, 0, 0, 0x40];

#[test]
fn every_spelling_gives_the_same_run() {
    let folder = Folder::new().with("x.npy", npy("<f4", 2, X)).with("x é.bin", X);
    let usual = ["--groups 1", "--push 2,1.5", "--buffer 0=x.npy", "--zeros 1:2=2", "--spec 7=1.0"];
    for (replaced, spelling) in [
        (0, "--groups 1,1,1"),
        (0, "--groups '[1, 1]'"),
        (0, "--groups=1x1x1"),
        (1, "--push u32=2,f32=1.5"),
        (1, "--push u32:2 --push f32:1.5"),
        (1, "--push 0x2:u32,1.5"),
        (1, "--push '[{ u32 = 2 }, { f32 = 1.5 }]'"),
        (1, "--push factor=1.5,n=2"),
        (2, "--buffer x=x.npy"),
        (2, "--buffer '0:0=x é.bin'"),
        (2, "--buffer 0=1,2"),
        (2, "--buffer 'x=f32:[1, 2]'"),
        (3, "--buffer y=zeros:2"),
        (3, "--buffer 1:2=zeros:2:f32"),
        (3, "--buffer 'y=zeros(2)'"),
        (3, "--expect y=2.5,4"),
        (4, "--spec bias=1"),
    ] {
        let mut flags = usual;
        flags[replaced] = spelling;
        let ended = folder.spirula(&format!("run {} scale.spvasm", flags.join(" ")));
        assert!(ended.stdout.contains("f32[2]\n  [2.5, 4.0]"), "{spelling}: {ended:?}");
        assert_eq!(ended.status, 0, "{spelling}");
    }
}

#[test]
fn flags_override_the_file() {
    let folder = Folder::new().with("plus.spvasm", crate::SCALE.replace("OpFMul", "OpFAdd"));
    for (flags, rows) in [
        ("--groups 1", "[2.0, 4.0]\n  [0.0, 0.0]"),
        ("--push 3,-1", "[-1.0, -2.0]\n  [-3.0, 0.0]"),
        ("--push factor=10", "[10.0, 20.0]\n  [30.0, 40.0]"),
        ("--buffer 0=4,3,2,1", "[8.0, 6.0]\n  [4.0, 2.0]"),
        ("--spec 7=0.5", "[2.5, 4.5]\n  [6.5, 8.5]"),
        ("--kernel plus.spvasm", "[3.0, 4.0]\n  [5.0, 6.0]"),
    ] {
        folder.spirula(&format!("run job.toml {flags}")).says(1, &[rows]);
    }
    folder.spirula("run job.toml --push factor=1 --expect y=1,2,3,4").says(0, &["ok: all 4"]);
}

#[test]
fn an_array_of_another_type_is_never_silently_reinterpreted() {
    let doubles = [1f64, 2.0, 3.0, 4.0].map(f64::to_le_bytes).concat();
    let bytes = [1f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).concat();
    let job = crate::JOB.replace("[1, 2, 3, 4]\ndtype = 'f32'", "'x.npy'");
    let folder = Folder::new().with("job.toml", job).with("x.npy", npy("<f8", 4, &doubles));
    let folder = folder.with("bytes.npy", npy("|u1", 16, &bytes));
    let phrases = ["f64 (float64)", "f32 (float32)", "job.toml:7:8", "dtype = \"f32\""];
    folder.spirula("run job.toml").says(2, &phrases);
    folder.spirula("run job.toml --buffer 0=x.npy:f32").says(0, &[]);
    folder.spirula("run job.toml --buffer 0=bytes.npy").says(0, &[]);
}

#[test]
fn what_is_probably_a_slip_gets_a_warning() {
    let folder = Folder::new();
    folder.spirula("run job.toml --groups 2,0").says(1, &["warning", "does not run"]);
    folder.spirula("run job.toml --zeros 5=1:u8").says(0, &["warning", "has no binding 5"]);
    folder
        .spirula("run job.toml --push u32=4,u32=2")
        .says(1, &["reads its bits as f32, for `factor`"]);
}
