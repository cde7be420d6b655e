//! Development tasks that need more than cargo: run `cargo xtask --help`.

mod codegen;
mod conform;
mod corpus;
mod fuzz_readers;
mod peers;

use clap::Parser;

/// Development tasks for spirula
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Codegen(codegen::Args),
    Conform(conform::Args),
    FuzzReaders(fuzz_readers::Args),
    Peers(peers::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Codegen(args) => codegen::run(args),
        Task::Conform(args) => conform::run(args),
        Task::FuzzReaders(args) => fuzz_readers::run(args),
        Task::Peers(args) => peers::run(args),
    }
}
