//! Turns the queues' submissions into one list of steps, as far as their waits allow.
//!
//! The plan runs ahead of the work: a wait is satisfied once its signal is planned.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use super::{Past, Point, QUEUES, Scope, Stage, Stages, Use};
use crate::command::{Action, Barrier, Command, Groups, Work};
use crate::memory::Span;
use crate::query::Mark;
use crate::signal::{Origin, Signal};

/// What one `VkSubmitInfo` holds.
#[derive(Default)]
pub struct Batch {
    /// Each with its value and its second scope.
    pub waits: Vec<(Arc<Signal>, u64, Scope)>,
    pub commands: Vec<Arc<Command>>,
    /// Each with its value and its first scope. A fence is one of them.
    pub signals: Vec<(Arc<Signal>, u64, Stages)>,
}

pub enum Step {
    Task(Task),
    Mark(Mark),
    /// Lets the host see a value.
    Publish(Arc<Signal>, u64),
    Depend(Box<Dependency>),
    /// No later command can be in hazard with these.
    Forget(Box<Past>),
}

/// The part of a command that is in one stage.
#[derive(Clone)]
pub struct Task {
    pub command: Arc<Command>,
    pub point: Point,
    /// What is ordered before it.
    pub after: Past,
    /// From 1: among the device's submissions, in its submission, and among the device's dispatches.
    pub submission: u64,
    pub position: usize,
    pub dispatch: u64,
    /// Passes an indirect dispatch's counts from one of its tasks to the other.
    pub groups: Option<Arc<OnceLock<[u32; 3]>>>,
}

/// What a barrier or a wait does for memory.
pub struct Dependency {
    pub queue: usize,
    pub time: u64,
    pub after: Past,
    /// The commands whose writes it makes available.
    pub flushed: Past,
    pub second: Scope,
    /// If it is not for all memory.
    pub span: Option<Span>,
}

#[derive(Default)]
pub struct Planner {
    queues: [Queue; QUEUES],
    /// Whether the steps are to include those that only the search for hazards needs.
    follows_memory: bool,
    time: u64,
    submissions: u64,
    dispatches: u64,
    pub steps: Vec<Step>,
}

#[derive(Default)]
struct Queue {
    /// What a new command in each stage has to follow.
    before: [Past; Stage::COUNT],
    /// What its signals so far follow, which every later one follows too.
    signalled: Past,
    pending: VecDeque<Submitted>,
}

struct Submitted {
    batch: Batch,
    number: u64,
    /// What the host knew to be finished.
    known: Past,
    /// How many commands are planned, once the waits are.
    planned: Option<usize>,
}

impl Planner {
    pub fn new(follows_memory: bool) -> Self {
        Self { follows_memory, ..Self::default() }
    }

    pub fn submit(&mut self, queue: usize, batch: Batch, known: Past) {
        self.submissions += u64::from(!batch.commands.is_empty());
        let submitted = Submitted { batch, number: self.submissions, known, planned: None };
        self.queues[queue].pending.push_back(submitted);
    }

    /// Plans all that waits for nothing.
    pub fn advance(&mut self) {
        loop {
            let start = self.time;
            (0..QUEUES).for_each(|queue| self.advance_queue(queue));
            if self.time == start {
                return;
            }
        }
    }

    fn advance_queue(&mut self, queue: usize) {
        while let Some(mut submitted) = self.queues[queue].pending.pop_front() {
            if self.plan(queue, &mut submitted).is_none() {
                return self.queues[queue].pending.push_front(submitted);
            }
        }
    }

    /// Gives `None` where it has to wait.
    fn plan(&mut self, queue: usize, submitted: &mut Submitted) -> Option<()> {
        let Submitted { batch, number, known, planned } = submitted;
        if planned.is_none() {
            self.begin(queue, batch, *known)?;
        }
        let planned = planned.get_or_insert(0);
        while let Some(command) = batch.commands.get(*planned) {
            self.command(queue, command, *number, *planned + 1)?;
            *planned += 1;
        }
        let earlier = self.queues[queue].signalled;
        for (signal, value, stages) in &batch.signals {
            let mut past = self.past(queue, *stages);
            past.join(&earlier);
            self.queues[queue].signalled.join(&past);
            signal.plan(*value, Origin { past, is_flushed: true });
            self.steps.push(Step::Publish(signal.clone(), *value));
        }
        Some(())
    }

    fn begin(&mut self, queue: usize, batch: &Batch, known: Past) -> Option<()> {
        let origins = batch.waits.iter().map(|(signal, value, _)| signal.origin(*value));
        let origins = origins.collect::<Option<Vec<_>>>()?;
        // The batches of other queues may be older, and know less.
        let mut others = self.queues.iter().enumerate().filter(|&(other, _)| other != queue);
        if self.follows_memory && others.all(|(_, other)| other.pending.is_empty()) {
            self.steps.push(Step::Forget(known.into()));
        }
        self.depend(queue, known, known, Scope::ALL, None);
        for ((signal, _, scope), Origin { past, .. }) in batch.waits.iter().zip(origins) {
            signal.consume();
            self.depend(queue, past, past, *scope, None);
        }
        self.time += 1;
        Some(())
    }

    fn command(
        &mut self,
        queue: usize,
        command: &Arc<Command>,
        submission: u64,
        position: usize,
    ) -> Option<()> {
        match &command.action {
            Action::Work(work) => {
                let is_dispatch = matches!(work, Work::Dispatch(_));
                let is_indirect =
                    matches!(work, Work::Dispatch(it) if matches!(it.groups, Groups::Indirect(_)));
                let groups = is_indirect.then(Arc::default);
                self.dispatches += u64::from(is_dispatch);
                for stage in
                    is_indirect.then_some(Stage::Indirect).into_iter().chain([work.stage()])
                {
                    self.steps.push(Step::Task(Task {
                        command: command.clone(),
                        point: Point { queue, stage, time: self.time },
                        after: self.queues[queue].before[stage as usize],
                        submission,
                        position,
                        dispatch: self.dispatches,
                        groups: groups.clone(),
                    }));
                }
            }
            Action::Barriers(barriers) => {
                // They do not chain among themselves.
                let pasts =
                    Vec::from_iter(barriers.iter().map(|it| self.past(queue, it.first.stages)));
                for (barrier, past) in barriers.iter().zip(pasts) {
                    self.barrier(queue, barrier, Origin { past, is_flushed: false });
                }
            }
            Action::SetEvent(event, stages) => {
                event.plan(1, Origin { past: self.past(queue, *stages), is_flushed: false });
                self.steps.push(Step::Publish(event.clone(), 1));
            }
            Action::ResetEvent(event) => {
                event.unplan();
                self.steps.push(Step::Publish(event.clone(), 0));
            }
            Action::WaitEvents(waits) => {
                let origins =
                    waits.iter().map(|(event, _)| event.origin(1)).collect::<Option<Vec<_>>>()?;
                for ((_, barriers), origin) in waits.iter().zip(origins) {
                    barriers.iter().for_each(|barrier| self.barrier(queue, barrier, origin));
                }
            }
            Action::Mark(mark) => self.steps.push(Step::Mark(mark.clone())),
        }
        self.time += 1;
        Some(())
    }

    /// The first scope of these stages, now.
    fn past(&self, queue: usize, stages: Stages) -> Past {
        let mut past = Past::default().with(queue, stages, self.time);
        stages.iter().for_each(|stage| past.join(&self.queues[queue].before[stage as usize]));
        past
    }

    fn barrier(&mut self, queue: usize, barrier: &Barrier, Origin { past, is_flushed }: Origin) {
        let writers = barrier.first.uses.iter().filter(|it| it.writes()).map(Use::stage);
        let flushed = if is_flushed { past } else { past.only(queue, writers.collect()) };
        self.depend(queue, past, flushed, barrier.second, barrier.span.as_ref());
    }

    fn depend(
        &mut self,
        queue: usize,
        after: Past,
        flushed: Past,
        second: Scope,
        span: Option<&Span>,
    ) {
        second
            .stages
            .iter()
            .for_each(|stage| self.queues[queue].before[stage as usize].join(&after));
        if self.follows_memory {
            let (time, span) = (self.time, span.cloned());
            self.steps.push(Step::Depend(
                Dependency { queue, time, after, flushed, second, span }.into(),
            ));
        }
    }
}
