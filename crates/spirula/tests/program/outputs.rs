//! No command writes over a file that it reads, or leaves a part of one.

use std::fs;

use crate::Folder;

const KERNEL: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"seven.h\"
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { uint y[]; };
void main() { y[0] = SEVEN; }
";

fn folder() -> Folder {
    let profile = "format = 1\nname = 'mine'\nsubgroup_size = 8 # as measured\n";
    let folder = Folder::new().with("k.comp", KERNEL).with("seven.h", "#define SEVEN 7\n");
    folder.with("mine.toml", profile).with("pixels.png", [0; 4]).with("k.comp.spv", KERNEL)
}

#[test]
fn an_input_is_never_replaced() {
    for (arguments, input) in [
        ("as k.comp -o seven.h", "seven.h"),
        ("dis k.comp -o seven.h", "seven.h"),
        ("msl k.comp -o seven.h", "seven.h"),
        ("lower k.comp -o seven.h", "seven.h"),
        ("lower k.comp --for mine.toml -o mine.toml", "mine.toml"),
        ("profiles mine.toml -o ./mine.toml", "mine.toml"),
        ("compile -c k.comp k.comp.spv", "k.comp.spv"),
        (
            "run k.comp --groups 1 --buffer y=pixels.png --expect y=[7] --heatmap pixels.png",
            "pixels.png",
        ),
    ] {
        let folder = folder();
        let read = || fs::read(folder.0.path().join(input)).unwrap();
        let before = read();
        folder.spirula(arguments).says(2, &["would replace the source"]);
        assert_eq!(read(), before, "{arguments}");
    }
}

#[test]
fn nor_is_an_array_of_the_job_that_a_flag_overrides() {
    let job = "kernel = 'k.comp'\ngroups = 1\n[[buffer]]\nbinding = 0\nname = 'y'\ndata = 'y.npy'";
    let folder = folder().with("job.toml", job).with("y.npy", crate::npy("<u4", 1, &[0; 4]));
    folder.spirula("run . --buffer y=[9] --out .").says(2, &["y.npy", "an input of this job"]);
}

#[cfg(target_os = "linux")]
#[test]
fn nor_is_one_that_comes_as_standard_input() {
    let folder = folder();
    crate::Ended::from(folder.piping("k.comp", "dis -o k.comp"))
        .says(2, &["would replace the source"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_cut_short_leaves_the_old_file() {
    for command in ["as k.comp", "dis k.comp", "msl k.comp", "compile -g k.comp", "profiles nvidia"]
    {
        let folder = folder().with("out", "old");
        let count = || folder.0.path().read_dir().unwrap().count();
        let (before, mut shell) = (count(), std::process::Command::new("sh"));
        shell.arg("-c").arg(format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command} -o out"));
        shell.arg(env!("CARGO_BIN_EXE_spirula")).current_dir(folder.0.path());
        crate::Ended::from(shell.output().unwrap()).says(2, &["cannot write out"]);
        assert_eq!(
            (fs::read(folder.0.path().join("out")).unwrap(), count()),
            (b"old".into(), before)
        );
    }
}

#[cfg(unix)]
#[test]
fn a_device_is_written_in_place() {
    folder().spirula("dis k.comp -o /dev/stdout").says(0, &["OpEntryPoint"]);
    assert_eq!(folder().spirula("dis k.comp -o /dev/null").says(0, &[]).stdout, "");
}
