//! The `spirula` program.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    spirula::cli::main()
}
