//! Development tasks that need more than cargo: run `cargo xtask --help`.

mod codegen;

use clap::Parser;

/// Development tasks for spirula
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Codegen(codegen::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Codegen(args) => codegen::run(args),
    }
}
