//! Builds the program and the driver for a wheel, since maturin builds one target alone.
//!
//! The driver cannot be a part of the native module, which loads only into a Python process.

use std::env::{self, consts};
use std::fs;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "bundle") {
        println!("cargo::rerun-if-changed=../crates");
        println!("cargo::rerun-if-changed=../Cargo.lock");
        bundle();
    }
}

fn bundle() {
    let [cargo, out, target, profile] = ["CARGO", "OUT_DIR", "TARGET", "PROFILE"]
        .map(|name| env::var(name).expect("cargo sets it"));
    // The cargo that runs this script has locked its own folder.
    let folder = Path::new(&out).join("target");
    let mut build = Command::new(cargo);
    build.args([
        "build",
        "--package",
        "spirula",
        "--package",
        "spirula-driver",
        "--target",
        &target,
    ]);
    build.args((profile == "release").then_some("--release"));
    build.envs([("CARGO_TARGET_DIR", &folder), ("CARGO_BUILD_BUILD_DIR", &folder)]);
    build.env("CARGO_PROFILE_RELEASE_STRIP", "true");
    assert!(build.status().expect("cargo starts").success(), "the program did not build");

    // maturin keeps a file's path below the output folder, so these go at its top.
    let program = format!("spirula{}", consts::EXE_SUFFIX);
    for name in [program, format!("{}spirula_driver{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)] {
        let built = folder.join(&target).join(&profile).join(&name);
        fs::copy(built, Path::new(&out).join(name)).expect("cargo made it");
    }
}
