//! Vector clocks over queues and stages. One counter gives the time on all queues.

use super::{Stage, Stages};

pub const QUEUES: usize = 4;

/// Where and when something happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub queue: usize,
    pub stage: Stage,
    pub time: u64,
}

/// For each queue and stage, the time before which all its commands are included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Past([[u64; Stage::COUNT]; QUEUES]);

/// For each queue and stage, the time after which all its commands follow something.
#[derive(Clone, Copy, Debug)]
pub struct Since([[u64; Stage::COUNT]; QUEUES]);

impl Past {
    pub fn end(&self, queue: usize, stage: Stage) -> u64 {
        self.0[queue][stage as usize]
    }

    pub fn holds(&self, point: Point) -> bool {
        point.time < self.end(point.queue, point.stage)
    }

    /// With all that these stages of a queue did before `time`.
    pub fn with(mut self, queue: usize, stages: Stages, time: u64) -> Self {
        for stage in stages {
            self.0[queue][stage as usize] = self.end(queue, stage).max(time);
        }
        self
    }

    /// Only what these stages of a queue did.
    pub fn only(&self, queue: usize, stages: Stages) -> Self {
        let add = |all: Self, stage: Stage| all.with(queue, stage.into(), self.end(queue, stage));
        stages.iter().fold(Self::default(), add)
    }

    pub fn join(&mut self, other: &Self) {
        let pairs = self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened());
        pairs.for_each(|(own, &other)| *own = other.max(*own));
    }
}

impl Since {
    pub const NEVER: Self = Self([[u64::MAX; Stage::COUNT]; QUEUES]);

    pub fn add(&mut self, queue: usize, stages: Stages, time: u64) {
        for stage in stages {
            let since = &mut self.0[queue][stage as usize];
            *since = time.min(*since);
        }
    }

    /// Whether whatever follows `past` follows this too.
    pub fn leads_to(&self, past: &Past) -> bool {
        self.0.as_flattened().iter().zip(past.0.as_flattened()).any(|(since, end)| since < end)
    }
}
