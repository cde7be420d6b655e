//! What the commands that run a kernel share: a watched thread, and a result as text or JSON.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::{Value, json};
use spirula_base::{Error, Result};

use super::watch::{progress_bar, watch};
use super::{WRONG, output, status_of};
use crate::Control;

/// What the working thread shares with the one that watches it.
#[derive(Clone)]
pub struct Shared {
    pub control: Control,
    pub bar: ProgressBar,
    /// Whether `debugPrintf` is shown, which it is not for the timed dispatches.
    pub is_printing: Arc<AtomicBool>,
    /// The engine that is really in use.
    pub engine: Arc<OnceLock<&'static str>>,
}

/// What a command has to say, in both forms.
pub struct Outcome {
    pub passed: bool,
    pub text: String,
    pub json: Value,
}

/// Does the work, prints its outcome or its error, and gives the exit status.
pub fn supervise(
    as_json: bool,
    timeout: Option<Duration>,
    work: impl FnOnce(&Shared) -> Result<Outcome> + Send + 'static,
) -> Result<u8> {
    let shared = Shared::new(as_json);
    let worker = shared.clone();
    let fail = |error: Error| {
        output::error(&error);
        let mut object = output::failure(&error);
        object["engine"] = json!(shared.engine.get());
        if as_json { output::json(&object) } else { Ok(()) }.map(|()| status_of(&error))
    };
    match watch(&shared.control, &shared.bar, timeout, move || work(&worker)) {
        Ok(Ok(Outcome { passed, text, json })) => {
            if as_json { output::json(&json) } else { output::print(text) }?;
            Ok(if passed { 0 } else { WRONG })
        }
        Ok(Err(stop)) => {
            _ = fail(stop.error(&shared.control, &shared.bar));
            stop.exit()
        }
        Err(error) => fail(error),
    }
}

impl Shared {
    /// Writes above the progress bar.
    pub fn warn(&self, message: impl std::fmt::Display) {
        self.bar.suspend(|| output::warning(message));
    }

    fn new(as_json: bool) -> Self {
        let (bar, is_printing) = (progress_bar(), Arc::new(AtomicBool::new(true)));
        let (shown, gate) = (bar.clone(), is_printing.clone());
        let control = Control::printing(move |message| {
            let line = message.strip_suffix('\n').unwrap_or(message);
            match (gate.load(Ordering::Relaxed), as_json) {
                (true, true) => shown.suspend(|| output::remark(line)),
                // The report that follows meets the same failure, and reports it.
                (true, false) => _ = shown.suspend(|| output::print(format!("{line}\n"))),
                (false, _) => {}
            }
        });
        Self { control, bar, is_printing, engine: Arc::default() }
    }
}
