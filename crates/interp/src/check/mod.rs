//! Runs a kernel under observation, and finds what could go otherwise on a real device.
//!
//! | Module | What it follows |
//! |---|---|
//! | `taint`, `shadow`, `values`, `product` | Unset, undefined and non-finite values, up to where they are used |
//! | `access` | Bounds and alignment |
//! | `race`, `conflicts` | The order of accesses, and what to say of two that have none |
//! | `probes` | The rules that the IR's marks state |
//! | `progress` | The budget of steps |
//! | `footprint` | The bytes that are read and written, for the hazards between commands |
//! | `trace` | One invocation's path |
//!
//! `dispatch` gives each thread a `watcher`, which shows each step to those. They write to its `log`,
//! with the names that `memories` knows.

mod access;
mod conflicts;
mod dispatch;
mod footprint;
mod log;
mod memories;
mod probes;
mod product;
mod progress;
mod race;
mod shadow;
mod taint;
mod trace;
mod values;
mod watcher;

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use spirula_base::Result;
use spirula_ir::{Program, Specialization, Usage};
use spirula_runtime::{Engine, Finding, Footprint, Kernel, Pipeline, Workers};

use self::dispatch::Checked;
pub use self::trace::{Id, Trace};
use crate::plan::Plan;

#[derive(Clone, Copy, Debug)]
pub struct CheckOptions {
    /// For each workgroup. A step is one scalar operation in up to 32 invocations.
    pub max_steps: u64,
    /// The invocation whose path goes to the control's printer.
    pub trace: Option<Trace>,
    /// Whether to keep what [`Checker::take_footprint`] gives.
    pub has_footprints: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self { max_steps: 300_000_000, trace: None, has_footprints: false }
    }
}

/// An engine that gives the interpreter's results, and collects findings as its pipelines run.
pub struct Checker(Arc<Shared>);

struct Shared {
    workers: Workers,
    options: CheckOptions,
    findings: Mutex<Vec<Finding>>,
    footprint: Mutex<Footprint>,
}

impl Checker {
    /// A checker with this many threads, or one for each core. Its findings do not depend on that.
    pub fn new(threads: Option<NonZeroUsize>, options: CheckOptions) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            workers: Workers::new(threads)?,
            options,
            findings: Mutex::default(),
            footprint: Mutex::default(),
        })))
    }

    /// What has been found since the last call, in order of first occurrence.
    pub fn take_findings(&self) -> Vec<Finding> {
        std::mem::take(&mut self.0.findings.lock().expect("no holder of the lock panics"))
    }

    /// That of the latest dispatch.
    pub fn take_footprint(&self) -> Footprint {
        std::mem::take(&mut self.0.footprint.lock().expect("no holder of the lock panics"))
    }
}

impl Engine for Checker {
    fn name(&self) -> &'static str {
        "interp"
    }

    fn compile(
        &self,
        kernel: &Kernel,
        specialization: &Specialization,
    ) -> Result<Box<dyn Pipeline>> {
        self.0.workers.install(|| {
            let program = Program::for_checking(
                &kernel.module,
                specialization,
                self.0.options.trace.is_some(),
            )?;
            let (plan, usage) =
                (Plan::for_checking(&program)?, Usage::of(&program.module, [program.entry]));
            Ok(Box::new(Checked { program, plan, usage, checker: self.0.clone() }) as _)
        })
    }
}
