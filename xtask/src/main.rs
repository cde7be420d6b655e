//! Development tasks that need more than cargo: run `cargo xtask --help`.

mod codegen;
mod peers;

use clap::Parser;

/// Development tasks for spirula
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Codegen(codegen::Args),
    Peers(peers::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Codegen(args) => codegen::run(args),
        Task::Peers(args) => peers::run(args),
    }
}
