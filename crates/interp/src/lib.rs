//! The reference engine: an interpreter that runs a whole workgroup in lock step.
//!
//! A [`Program`] is first restated as a *plan*, whose steps each work on one scalar. A *machine*
//! then walks the plan once for each workgroup. Every scalar is an array with a *lane* for each
//! invocation, and a *mask* says which lanes take part in a step. So a barrier has nothing to wait
//! for, and the cost of decoding a step is shared by all the lanes.
//!
//! The interpreter uses no pass and no lowering, so that it can judge them. A [`Checker`] is the
//! same machine under observation.

#![forbid(unsafe_code)]

mod check;
mod lanes;
mod lanewise;
mod machine;
mod mask;
mod plan;
mod pointer;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use spirula_base::Result;
use spirula_ir::{Program, Specialization};
use spirula_runtime::{
    Buffer, Control, Dispatch, Engine, Interface, Kernel, Memory, Pipeline, Timing, Workers,
};

pub use check::{CheckOptions, Checker, Id, Trace};
use machine::{Launch, Machine};
use plan::Plan;

pub struct Interpreter {
    workers: Arc<Workers>,
}

impl Interpreter {
    /// An interpreter with this many threads, or one for each core.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self { workers: Arc::new(Workers::new(threads)?) })
    }

    /// Makes a pipeline of a program just as it is.
    pub fn load(&self, program: Program) -> Result<Box<dyn Pipeline>> {
        let plan = self.workers.install(move || Plan::new(&program))?;
        Ok(Box::new(Loaded { plan, workers: self.workers.clone() }))
    }
}

impl Engine for Interpreter {
    fn name(&self) -> &'static str {
        "interp"
    }

    fn compile(
        &self,
        kernel: &Kernel,
        specialization: &Specialization,
    ) -> Result<Box<dyn Pipeline>> {
        self.load(self.workers.install(|| Program::for_lock_step(&kernel.module, specialization))?)
    }
}

struct Loaded {
    plan: Plan,
    workers: Arc<Workers>,
}

impl Pipeline for Loaded {
    fn interface(&self) -> Option<&Interface> {
        Some(&self.plan.interface)
    }

    fn run(&self, dispatch: &Dispatch, control: &Control) -> Result<Timing> {
        let plan = &self.plan;
        Launch::with(plan, dispatch, control, |launch| {
            let start_thread = || {
                let mut workgroup_memory = Buffer::zeroed(plan.workgroup_bytes)?;
                Ok(move |mut groups: Range<u64>| {
                    let mut machine =
                        Machine::new(plan, launch, Memory::new(&mut workgroup_memory)?);
                    groups.try_for_each(|index| machine.run_workgroup(index, &mut ()))
                })
            };
            Timing::of(|| self.workers.run(dispatch.group_count(), 0, control, start_thread))
        })
    }
}
