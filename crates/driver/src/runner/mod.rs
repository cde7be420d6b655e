//! Takes the steps of the plan.

mod dispatch;

use spirula_base::Result;

use crate::command::{Groups, Work};
use crate::gpu::Gpu;
use crate::hazard::{Access, Hazards};
use crate::memory::{Extent, Span};
use crate::order::{Stage, Step, Task, Use, worst_order};
use crate::report::note_for;
use crate::transfer::Transfer;

pub struct Runner<'a> {
    pub gpu: &'a Gpu,
    pub hazards: &'a mut Hazards,
}

impl Runner<'_> {
    pub fn run(&mut self, steps: Vec<Step>) -> Result<()> {
        if !self.gpu.settings.reorders {
            return steps.into_iter().try_for_each(|step| self.take(step, None));
        }
        // A copy of queries follows the marks before it.
        let reads_queries = |step: &Step| {
            matches!(
                task_of(step).and_then(|it| it.command.work()),
                Some(Work::Transfer(Transfer::Queries(..)))
            )
        };
        let mut steps = steps.into_iter().peekable();
        while let Some(first) = steps.next() {
            let rest = std::iter::from_fn(|| steps.next_if(|step| !reads_queries(step)));
            self.run_reordered([first].into_iter().chain(rest).collect())?;
        }
        Ok(())
    }

    /// Does all the work first. That the host learns of it later than it might is always legal.
    fn run_reordered(&mut self, steps: Vec<Step>) -> Result<()> {
        let tasks = Vec::from_iter(steps.iter().filter_map(task_of));
        let mut done = vec![Vec::new(); tasks.len()];
        for index in worst_order(&tasks) {
            done[index] = self.work(tasks[index])?;
        }
        let mut done = done.into_iter();
        steps.into_iter().try_for_each(|step| {
            let accesses = task_of(&step).and_then(|_| done.next());
            self.take(step, accesses)
        })
    }

    /// `done` are the accesses of a task that has been run.
    fn take(&mut self, step: Step, done: Option<Vec<Access>>) -> Result<()> {
        let Gpu { settings, reporter, schedule, epoch, .. } = self.gpu;
        match step {
            Step::Task(task) => {
                let accesses = done.map_or_else(|| self.work(&task), Ok)?;
                if settings.checks {
                    for (key, finding) in self.hazards.add(task, accesses) {
                        reporter.finding(key, &finding)?;
                    }
                }
            }
            Step::Mark(mark) => {
                mark.apply(epoch.elapsed().as_nanos() as u64);
                schedule.announce();
            }
            Step::Publish(signal, value) => {
                signal.publish(value);
                schedule.announce();
            }
            Step::Depend(dependency) => self.hazards.depend(&dependency),
            Step::Forget(finished) => self.hazards.forget(&finished),
        }
        Ok(())
    }

    /// Gives the task's accesses, if there are checks.
    fn work(&self, task: &Task) -> Result<Vec<Access>> {
        self.gpu.control.check()?;
        self.perform(task).map_err(|error| error.with_note(note_for(task)))
    }

    fn perform(&self, task: &Task) -> Result<Vec<Access>> {
        let mut accesses = Vec::new();
        let mut note = |extent: &Extent, how, span: Option<&Span>| {
            if self.gpu.settings.checks {
                accesses.push(Access::of(extent, how, span));
            }
        };
        match task.command.work().expect("only work makes tasks") {
            Work::Transfer(transfer) => transfer.run(&self.gpu.heap, note)?,
            Work::Dispatch(recorded) => match (&recorded.groups, task.groups.as_deref()) {
                (Groups::Indirect(span), Some(groups)) if task.point.stage == Stage::Indirect => {
                    let extent = span.extent()?;
                    groups.get_or_init(|| [0, 4, 8].map(|at| extent.memory().load(at, 4) as u32));
                    note(&extent, Use::IndirectRead, Some(span));
                }
                (Groups::Direct(groups), _) => {
                    return dispatch::run(self.gpu, task, recorded, *groups);
                }
                (_, groups) => {
                    let groups = groups.and_then(|it| it.get()).expect("the counts are read first");
                    return dispatch::run(self.gpu, task, recorded, *groups);
                }
            },
        }
        Ok(accesses)
    }
}

fn task_of(step: &Step) -> Option<&Task> {
    if let Step::Task(task) = step { Some(task) } else { None }
}
