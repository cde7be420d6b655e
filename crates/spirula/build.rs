//! Links the program at a fixed address. Builds start it once for each shader, and relocating the
//! grammar's tables was a quarter of the time that a small module takes.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
