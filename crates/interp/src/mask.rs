//! Sets of lanes.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// Some lanes of a workgroup, as runs of neighbours, so that a step is a few tight loops and costs
/// nothing for the lanes that are left out. The runs are in order, and no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask(SmallVec<[(u32, u32); 2]>);

impl Mask {
    pub fn full(width: usize) -> Self {
        Self(smallvec![(0, width as u32)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn is_full(&self, width: usize) -> bool {
        self.0.first() == Some(&(0, width as u32))
    }

    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|&(start, end)| start as usize..end as usize)
    }

    /// From the first lane to the last, gaps and all.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        match (self.0.first(), self.0.last()) {
            (Some(&(start, _)), Some(&(_, end))) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    /// Visits the lanes in order. Unlike an iterator, this always compiles to two plain loops.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for run in self.runs() {
            for lane in run {
                visit(lane);
            }
        }
    }

    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.runs().flatten()
    }

    pub fn contains(&self, lane: usize) -> bool {
        let later = self.0.partition_point(|&(start, _)| start as usize <= lane);
        later > 0 && lane < self.0[later - 1].1 as usize
    }

    /// Adds lanes that come after all those in the mask.
    #[inline(always)]
    fn push(&mut self, run: Range<usize>) {
        let (start, end) = (run.start as u32, run.end as u32);
        match self.0.last_mut() {
            Some((_, last_end)) if *last_end == start => *last_end = end,
            _ => {
                // A mask with a few runs mostly has many, and each growth is an allocation.
                if self.0.len() == self.0.inline_size() {
                    self.0.reserve(32);
                }
                self.0.push((start, end));
            }
        }
    }

    /// Adds lanes of which none is in the mask.
    #[inline]
    pub fn join(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.interleave(other);
        }
    }

    fn interleave(&mut self, other: Self) {
        let own = std::mem::take(self);
        let mut others = other.runs().peekable();
        for run in own.runs() {
            while let Some(earlier) = others.next_if(|other| other.start < run.start) {
                self.push(earlier);
            }
            self.push(run);
        }
        others.for_each(|run| self.push(run));
    }

    /// Deals the lanes out among `count` masks, each lane to the one that `choose` gives for its key.
    pub fn split(&self, keys: &[u64], count: usize, choose: impl Fn(u64) -> usize) -> Vec<Self> {
        let mut parts = vec![Self::default(); count];
        for run in self.runs() {
            let mut end = run.start;
            for same in keys[run].chunk_by(|a, b| a == b) {
                end += same.len();
                parts[choose(same[0])].push(end - same.len()..end);
            }
        }
        parts
    }
}

/// Of lanes in rising order.
impl FromIterator<usize> for Mask {
    fn from_iter<Lanes: IntoIterator<Item = usize>>(lanes: Lanes) -> Self {
        let mut mask = Self::default();
        lanes.into_iter().for_each(|lane| mask.push(lane..lane + 1));
        mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_mask_join_up_again() {
        let parts = Mask::full(7).split(&[1, 1, 0, 1, 0, 0, 1], 2, |key| key as usize);
        let [mut zeros, ones] = parts.try_into().unwrap();
        assert_eq!(zeros.runs().collect::<Vec<_>>(), [2..3, 4..6]);
        assert_eq!(ones.lanes().collect::<Vec<_>>(), [0, 1, 3, 6]);
        zeros.join(ones);
        assert!(zeros.is_full(7));
    }
}
