//! Development tasks that need more than cargo: run `cargo xtask --help`.

fn main() {}
