//! Runs work on another thread and without the GIL, while this one prints for it and handles signals.

use std::sync::mpsc::{self, Receiver};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyTimeoutError;
use pyo3::prelude::*;
use spirula::Control;

const TICK: Duration = Duration::from_millis(20);
/// A kernel that prints faster than Python has to wait.
const BACKLOG: usize = 64;

enum Event {
    Printed(String),
    Done,
}

/// An exception such as `KeyboardInterrupt` cancels the work. That has always ended on return.
pub fn wait<T: Send>(
    py: Python,
    timeout: Option<Duration>,
    work: impl FnOnce(&Control) -> T + Send,
) -> PyResult<T> {
    let (sender, events) = mpsc::sync_channel(BACKLOG);
    let printer = sender.clone();
    let control = Control::printing(move |text| _ = printer.send(Event::Printed(text.into())));
    let supervise = || {
        thread::scope(|scope| {
            let worker = thread::Builder::new().spawn_scoped(scope, || {
                let outcome = work(&control);
                _ = sender.send(Event::Done);
                outcome
            })?;
            let watched = watch(events, &worker, timeout).inspect_err(|_| control.cancel());
            let outcome = worker.join().unwrap_or_else(|why| std::panic::resume_unwind(why));
            watched.map(|()| outcome)
        })
    };
    py.detach(supervise)
}

fn watch<T>(
    events: Receiver<Event>,
    worker: &ScopedJoinHandle<T>,
    timeout: Option<Duration>,
) -> PyResult<()> {
    let start = Instant::now();
    loop {
        // A worker that panics never says that it is done.
        let has_ended = worker.is_finished();
        match events.recv_timeout(TICK) {
            Ok(Event::Done) => return Ok(()),
            Ok(Event::Printed(text)) => Python::attach(|py| {
                let line = text.strip_suffix('\n').unwrap_or(&text);
                py.import("builtins")?.call_method1("print", (line,)).map(drop)
            })?,
            Err(_) if has_ended => return Ok(()),
            Err(_) => {}
        }
        Python::attach(|py| py.check_signals())?;
        if let Some(limit) = timeout.filter(|&limit| start.elapsed() >= limit) {
            let message = format!("the kernel did not finish within {} s", limit.as_secs_f64());
            return Err(PyTimeoutError::new_err(message));
        }
    }
}
