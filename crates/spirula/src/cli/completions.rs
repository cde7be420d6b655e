//! `spirula completions`: a script for a shell.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use spirula_base::Result;

use super::{Arguments, output};

#[derive(Args)]
#[command(after_help = "For bash, add this line to ~/.bashrc: source <(spirula completions bash)")]
pub struct Completions {
    /// The shell that is to read it
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "spirula", &mut script);
        output::print(script).map(|()| 0)
    }
}
