//! The commands that the README and the manual show give the output that they show.

use std::fs;
use std::path::Path;

use crate::{Ended, Folder};

/// Runs each command of each `console` block. Lines with a time are not compared.
///
/// If the page has kernels that start with their file's name, the commands run beside those.
fn check_page(page: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let text = fs::read_to_string(root.join(page)).unwrap().replace(" \\\n", " ");
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!examples.is_empty(), "{page} shows no command");
    let kernels = text.split("```glsl\n").filter_map(|rest| {
        let source = rest.split("```").next()?;
        Some((source.strip_prefix("// ")?.lines().next()?, source))
    });
    let kernels = Vec::from_iter(kernels);
    let folder = kernels.iter().fold(Folder::new(), |all, (name, source)| all.with(name, source));
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap();
        let arguments =
            ["spirula ", "cargo run --release -- "].map(|start| command.strip_prefix(start));
        let mut spirula = folder.command(arguments.into_iter().flatten().next().unwrap());
        if kernels.is_empty() {
            spirula.current_dir(&root);
        }
        let ended = Ended::from(spirula.output().unwrap());
        let steady = |text: &str| {
            let varies = |line: &&str| line.ends_with(" ms") || line.contains("slower interpreter");
            text.lines().filter(|line| !varies(line)).map(str::to_owned).collect::<Vec<_>>()
        };
        assert_eq!(steady(&(ended.stderr + &ended.stdout)), steady(shown), "{page}: {command}");
    }
}

#[test]
fn the_readme_is_true() {
    check_page("README.md");
    let readme = include_str!("../../../../README.md");
    let shown = readme.split("```glsl\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(include_str!("../../../../examples/rms-norm/rms_norm.comp").contains(shown));
}

#[test]
fn the_manual_is_true() {
    check_page("docs/running.md");
    check_page("docs/checking.md");
    check_page("docs/findings.md");
    check_page("docs/profiles.md");
    check_page("docs/lowering.md");
    check_page("docs/metal.md");
    check_page("docs/llvm.md");
    check_page("docs/amber.md");
    check_page("docs/compiling.md");
    check_page("docs/spirv-tools.md");
}

/// The program and spirula both write, so their streams are one.
#[cfg(target_os = "linux")]
#[test]
fn the_worked_example_of_the_driver_is_true() {
    let (page, folder) = (include_str!("../../../../docs/driver.md"), Folder::new());
    let blocks = Vec::from_iter(page.split("```console\n$ spirula exec ").skip(1));
    assert_eq!(blocks.len(), 4);
    for block in blocks {
        let (arguments, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
        let path = folder.0.path().join("output");
        let file = fs::File::create(&path).unwrap();
        folder.exec(arguments).stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), shown, "{arguments}");
    }
}

#[test]
fn the_example_passes_at_every_subgroup_size() {
    let job = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/rms-norm");
    for size in [4, 8, 16, 32, 64, 128] {
        let mut command = Folder::new().command(&format!("run . --subgroup-size {size}"));
        Ended::from(command.current_dir(job).output().unwrap()).says(0, &["ok: all 18 elements"]);
    }
}
