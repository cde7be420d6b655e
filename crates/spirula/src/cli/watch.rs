//! Runs work on another thread, while this one shows progress and waits for a timeout or Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use spirula_base::stack::spawn_deep;
use spirula_base::{Error, ErrorKind, Result};

use super::{INTERRUPTED, WRONG};
use crate::Control;

const TICK: Duration = Duration::from_millis(20);
/// A run that ends sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);
/// How long cancelled work gets to tidy up before it is abandoned.
const GRACE: Duration = Duration::from_millis(500);

/// Why the work was stopped. It may still be running.
#[derive(Clone, Copy)]
pub enum Stop {
    Timeout(Duration),
    Interrupt,
}

impl Stop {
    pub fn error(self, control: &Control, bar: &ProgressBar) -> Error {
        let message = match self {
            Self::Timeout(limit) => {
                format!("timeout: the kernel did not finish within {} s", limit.as_secs_f64())
            }
            Self::Interrupt => "interrupted before the kernel finished".to_owned(),
        };
        Error::new(ErrorKind::Cancelled, message).with_note(match bar.length() {
            Some(all) => format!("{} of {all} workgroups had finished", control.groups_done()),
            None => {
                "it had not started: spirula was still compiling it or reading its arrays".into()
            }
        })
    }

    /// Leaves at once. An orderly exit would run a driver's destructors under its busy threads.
    pub fn exit(self) -> ! {
        signal_hook::low_level::exit(match self {
            Self::Timeout(_) => WRONG.into(),
            Self::Interrupt => INTERRUPTED.into(),
        })
    }
}

/// It is hidden until [`watch`] finds the work slow.
pub fn progress_bar() -> ProgressBar {
    ProgressBar::hidden().with_style(style("{spinner} {elapsed} compiling and reading arrays"))
}

/// Notes that the dispatches begin.
pub fn start_counting(bar: &ProgressBar, workgroups: u64) {
    bar.set_length(workgroups);
    bar.set_style(style("{spinner} {elapsed} {wide_bar} {human_pos}/{human_len} workgroups"));
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is well formed")
}

pub fn watch<T: Send + 'static>(
    control: &Control,
    bar: &ProgressBar,
    timeout: Option<Duration>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<Result<T, Stop>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone())
        .map_err(|cause| Error::system(format!("cannot listen for Ctrl-C: {cause}")))?;
    let (sender, results) = mpsc::channel();
    spawn_deep(move || _ = sender.send(work()))?;
    let (start, mut is_shown) = (Instant::now(), false);
    let outcome = loop {
        match results.recv_timeout(TICK) {
            Ok(result) => break result.map(Ok),
            Err(RecvTimeoutError::Disconnected) => break Err(Error::system("spirula has a bug")),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let late = timeout.filter(|&limit| start.elapsed() >= limit).map(Stop::Timeout);
        if let Some(stop) = interrupted.load(Ordering::Relaxed).then_some(Stop::Interrupt).or(late)
        {
            control.cancel();
            _ = results.recv_timeout(GRACE);
            break Ok(Err(stop));
        }
        if !is_shown && start.elapsed() >= QUIET_TIME {
            is_shown = true;
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_position(control.groups_done());
    };
    bar.finish_and_clear();
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_ignores_its_control_is_abandoned() {
        let (release, wait) = mpsc::channel::<()>();
        let work = move || Ok(wait.recv());
        let outcome = watch(&Control::new(), &progress_bar(), Some(Duration::ZERO), work);
        assert!(matches!(outcome, Ok(Err(Stop::Timeout(_)))));
        drop(release);
    }
}
