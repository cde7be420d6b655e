//! The budget of steps, and the loop that is to blame when it is spent.

use spirula_base::Location;
use spirula_runtime::FindingKind;

use super::log::{Log, Occurrence};
use crate::mask::Mask;

const LANES_IN_A_STEP: usize = 32;

pub struct Progress {
    budget: u64,
    steps: u64,
    /// Outermost first.
    loops: Vec<RunningLoop>,
}

struct RunningLoop {
    location: Location,
    /// How many calls it is in.
    depth: usize,
    /// The count of steps when it began.
    start: u64,
}

impl Progress {
    pub fn new(budget: u64) -> Self {
        Self { budget, steps: 0, loops: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.steps = 0;
        self.loops.clear();
    }

    #[inline(always)]
    pub fn count(&mut self, active: &Mask, operations: usize) {
        self.steps += (active.span().len().div_ceil(LANES_IN_A_STEP) * operations) as u64;
    }

    pub fn open(&mut self, location: Location, depth: usize) {
        self.loops.push(RunningLoop { location, depth, start: self.steps });
    }

    pub fn close(&mut self) {
        self.loops.pop();
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.steps > self.budget
    }

    /// The loop that does not end is the innermost that has run for most of the time.
    #[cold]
    pub fn blame(&self, log: &mut Log, lane: usize) {
        let endless =
            self.loops.iter().rev().find(|it| it.start <= self.steps / 2).or(self.loops.first());
        let location =
            endless.map(|it| it.location).or(log.calls.last().map(|it| it.1)).unwrap_or_default();
        let depth = endless.map_or(log.calls.len() - 1, |it| it.depth);
        log.report(Occurrence::error(FindingKind::NoProgress, location, lane), |log, finding| {
            let what = if endless.is_some() { "loop" } else { "call" };
            finding.message = format!("this {what} has not ended after {} steps of its workgroup", self.budget);
            finding.notes.push("later workgroups were not checked".into());
            finding.remedy = "make sure that it ends, and waits for no other invocation; if it is only slow, raise --max-steps".into();
            finding.calls = log.chain(&log.calls[..depth]);
        });
    }
}
