//! When the lanes of a subgroup last waited for each other.
//!
//! A meeting of a whole subgroup leaves one time. Under divergence the lanes that are there share
//! a vector clock, so that order passes from one such meeting to the next.

use std::ops::Range;
use std::sync::Arc;

use crate::mask::Mask;

pub struct Meetings {
    subgroup_size: usize,
    /// For each subgroup.
    whole: Vec<u64>,
    /// For each lane, a time for each lane of its subgroup.
    clocks: Vec<Arc<[u64]>>,
}

impl Meetings {
    pub fn new(width: usize, subgroup_size: usize) -> Self {
        let never = Arc::from(vec![0; subgroup_size]);
        Self {
            subgroup_size,
            whole: vec![0; width.div_ceil(subgroup_size)],
            clocks: vec![never; width],
        }
    }

    pub fn hold(&mut self, lanes: &Mask, now: u64) {
        let (size, width, span) = (self.subgroup_size, self.clocks.len(), lanes.span());
        if lanes.is_full(width) {
            return self.whole.fill(now);
        }
        for subgroup in span.start / size..span.end.div_ceil(size) {
            let all = subgroup * size..width.min((subgroup + 1) * size);
            let part = |run: Range<usize>| run.start.max(all.start)..run.end.min(all.end);
            if lanes.runs().any(|run| part(run) == all) {
                self.whole[subgroup] = now;
            } else {
                self.hold_among(&Vec::from_iter(lanes.runs().flat_map(part)), now);
            }
        }
    }

    fn hold_among(&mut self, lanes: &[usize], now: u64) {
        let mut joined = vec![0; self.subgroup_size];
        for alike in lanes.chunk_by(|&a, &b| Arc::ptr_eq(&self.clocks[a], &self.clocks[b])) {
            let times = joined.iter_mut().zip(&*self.clocks[alike[0]]);
            times.for_each(|(latest, &time)| *latest = time.max(*latest));
        }
        lanes.iter().for_each(|lane| joined[lane % self.subgroup_size] = now);
        let joined = Arc::<[u64]>::from(joined);
        lanes.iter().for_each(|&lane| self.clocks[lane] = joined.clone());
    }

    /// The time before which all that `other` did is behind `lane`, which is of the same subgroup.
    pub fn latest(&self, lane: usize, other: usize) -> u64 {
        self.whole[lane / self.subgroup_size].max(self.clocks[lane][other % self.subgroup_size])
    }
}
