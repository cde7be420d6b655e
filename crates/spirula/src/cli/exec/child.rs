//! Runs a program to its end, and outlives the signals that are meant for it.

use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use spirula_base::{Error, Result};
use spirula_job::file_error;

use crate::cli::output;

/// Gives its status as a shell would.
pub fn run(command: &mut Command) -> Result<u8> {
    let failed = |cause| Error::system(format!("cannot wait for the program: {cause}"));
    // What is ignored, as under `nohup`, has to stay so for the program.
    let ignored = ignored_signals().unwrap_or(0);
    let stops = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let mut signals = Signals::new(stops.chain([SIGCHLD])).map_err(failed)?;
    let mut child = command
        .spawn()
        .map_err(|cause| file_error("run", command.get_program().as_ref(), cause))?;
    // A terminal sends its own to the program too.
    let is_passed_on = |&signal: &i32| match signal {
        SIGINT | SIGQUIT => !io::stdin().is_terminal() && !io::stderr().is_terminal(),
        _ => signal != SIGCHLD,
    };
    loop {
        if let Some(status) = child.try_wait().map_err(failed)? {
            status
                .signal()
                .inspect(|_| output::remark(format_args!("the program ended with {status}")));
            return Ok(
                status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
            );
        }
        for signal in signals.wait().filter(is_passed_on).filter_map(Signal::from_named_raw) {
            _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}

/// A bit for each, from the lowest.
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16)
        .ok()
}
