//! A logical device: its engines, its memory and its schedule.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use spirula_base::{Error, Result};
use spirula_exec::Settings;
use spirula_interp::{CheckOptions, Checker};
use spirula_jit::Jit;
use spirula_runtime::Control;

use crate::hazard::Hazards;
use crate::memory::Heap;
use crate::order::{Batch, Stages};
use crate::report::{Reporter, internal_failure, say};
use crate::runner::Runner;
use crate::schedule::{Lost, Schedule};
use crate::signal::{Kind, Signal};

pub struct Gpu {
    pub settings: Arc<Settings>,
    pub reporter: Arc<Reporter>,
    pub jit: Jit,
    /// If anything is checked or captured.
    pub checker: Option<Checker>,
    pub control: Control,
    pub heap: Heap,
    pub schedule: Schedule,
    /// When its timestamps were zero.
    pub epoch: Instant,
    hazards: Mutex<Hazards>,
}

impl Gpu {
    pub fn new(settings: Arc<Settings>, reporter: Arc<Reporter>) -> Result<Self> {
        let usual = CheckOptions::default();
        let options = CheckOptions {
            max_steps: settings.max_steps.unwrap_or(usual.max_steps),
            has_footprints: true,
            ..usual
        };
        let needs_checker = settings.checks || settings.capture.is_some();
        Ok(Self {
            jit: Jit::new(settings.threads)?,
            checker: needs_checker.then(|| Checker::new(settings.threads, options)).transpose()?,
            control: Control::printing(|message| {
                say(message.strip_suffix('\n').unwrap_or(message))
            }),
            heap: Heap::default(),
            schedule: Schedule::new(settings.checks, settings.reorders),
            epoch: Instant::now(),
            hazards: Mutex::default(),
            settings,
            reporter,
        })
    }

    pub fn submit(self: &Arc<Self>, queue: usize, batches: Vec<Batch>) -> Result<(), Lost> {
        self.schedule.submit(queue, batches).map(|is_needed| self.start_runner_if(is_needed))
    }

    pub fn raise(self: &Arc<Self>, signal: &Signal, value: u64) -> Result<(), Lost> {
        self.schedule.raise(signal, value).map(|is_needed| self.start_runner_if(is_needed))
    }

    pub fn wait_idle(self: &Arc<Self>, queues: std::ops::Range<usize>) -> Result<(), Lost> {
        let fences = queues.map(|queue| {
            let fence = Arc::new(Signal::new(Kind::Flag, 0));
            let signals = vec![(fence.clone(), 1, Stages::all())];
            self.submit(queue, vec![Batch { signals, ..Batch::default() }]).map(|()| fence)
        });
        let fences = fences.collect::<Result<Vec<_>, _>>()?;
        let wanted = Vec::from_iter(fences.iter().map(|fence| (&**fence, 1)));
        self.schedule.wait_for(&wanted, true, Duration::MAX).map(drop)
    }

    /// The runner is one of the JIT's workers, so a dispatch on one thread wakes no other.
    fn start_runner_if(self: &Arc<Self>, is_needed: bool) {
        if is_needed {
            let this = self.clone();
            self.jit.workers().spawn(move || this.run());
        }
    }

    fn run(&self) {
        while let Some(steps) = self.schedule.take() {
            let run = || Runner { gpu: self, hazards: &mut self.hazards.lock() }.run(steps);
            if let Err(error) =
                catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|it| Err(internal_failure(&*it)))
            {
                self.lose(&error);
            }
        }
    }

    /// From now on, every submission and wait fails.
    pub fn lose(&self, cause: &Error) {
        // The program may end as soon as it learns of the loss.
        if self.control.check().is_ok() {
            self.reporter.loss(cause);
        }
        self.abandon();
    }

    /// Stops whatever still runs.
    pub fn abandon(&self) {
        self.control.cancel();
        self.schedule.lose();
    }
}
