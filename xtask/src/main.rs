//! Development tasks that need more than cargo: run `cargo xtask --help`.

mod bench;
mod checks;
mod codegen;
mod conform;
mod corpus;
mod dist;
mod driver;
mod files;
mod fuzz;
mod install;
mod limits;
mod llama;
mod metal;
mod models;
mod optimized;
mod peers;
mod random;
mod runner;
mod scaling;
mod speed;
mod workloads;

use clap::Parser;

/// Development tasks for spirula
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Checks(checks::Args),
    Codegen(codegen::Args),
    Conform(conform::Args),
    Dist(dist::Args),
    Driver(driver::Args),
    FuzzGlsl(fuzz::glsl::Args),
    FuzzModules(fuzz::modules::Args),
    FuzzReaders(fuzz::readers::Args),
    Install(install::Args),
    Limits(limits::Args),
    Llama(llama::Args),
    Metal(metal::Args),
    Smollm(llama::model::Args),
    Models(models::Args),
    Operators(llama::operators::Args),
    Optimized(optimized::Args),
    Peers(peers::Args),
    Speed(speed::Args),
    Startup(llama::startup::Args),
    Scaling(scaling::Args),
    Bench(bench::Args),
    Workloads(workloads::Args),
    Random(random::Args),
    #[command(hide = true)]
    RandomWorker(random::Setup),
    #[command(hide = true)]
    Replay(driver::replay::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Checks(args) => checks::run(args),
        Task::Codegen(args) => codegen::run(args),
        Task::Conform(args) => conform::run(args),
        Task::Dist(args) => dist::run(args),
        Task::Driver(args) => driver::run(args),
        Task::FuzzGlsl(args) => fuzz::glsl::run(args),
        Task::FuzzModules(args) => fuzz::modules::run(args),
        Task::FuzzReaders(args) => fuzz::readers::run(args),
        Task::Install(args) => install::run(args),
        Task::Limits(args) => limits::run(args),
        Task::Llama(args) => llama::run(args),
        Task::Metal(args) => metal::run(args),
        Task::Smollm(args) => llama::model::run(args),
        Task::Models(args) => models::run(args),
        Task::Operators(args) => llama::operators::run(args),
        Task::Optimized(args) => optimized::run(args),
        Task::Peers(args) => peers::run(args),
        Task::Speed(args) => speed::run(args),
        Task::Startup(args) => llama::startup::run(args),
        Task::Scaling(args) => scaling::run(args),
        Task::Bench(args) => bench::run(args),
        Task::Workloads(args) => workloads::run(args),
        Task::Random(args) => random::run(args),
        Task::RandomWorker(setup) => random::serve(setup),
        Task::Replay(args) => driver::replay::run(args),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// They need peers or minutes, so they are not run here.
    #[test]
    fn each_task_that_the_manual_shows_is_spelt_right() {
        let pages = std::fs::read_dir(format!("{}/docs", files::ROOT)).unwrap();
        let text: String =
            pages.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap()).collect();
        let tasks =
            Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("cargo xtask ")));
        assert!(!tasks.is_empty());
        for task in tasks {
            let words = task.split_whitespace().take_while(|&word| word != "#");
            let mistake = Task::try_parse_from(["xtask"].into_iter().chain(words)).err();
            assert!(mistake.is_none(), "{task}: {mistake:?}");
        }
    }
}
