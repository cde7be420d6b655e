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

    pub fn is_full(&self, width: usize) -> bool {
        self.0[..] == [(0, width as u32)]
    }

    #[inline]
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.0.iter().map(|&(start, end)| start as usize..end as usize)
    }

    #[inline]
    pub fn lanes(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.runs().flatten()
    }

    /// Adds lanes that come after all those in the mask.
    pub fn push(&mut self, run: Range<usize>) {
        let (start, end) = (run.start as u32, run.end as u32);
        match self.0.last_mut() {
            Some((_, last_end)) if *last_end == start => *last_end = end,
            _ => self.0.push((start, end)),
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

    fn interleave(&mut self, mut other: Self) {
        other.0.append(&mut self.0);
        other.0.sort();
        other.runs().for_each(|run| self.push(run));
    }

    /// Cuts the mask into runs over which `keys` does not change, each with its key.
    pub fn runs_by(&self, keys: &[u64]) -> impl Iterator<Item = (u64, Range<usize>)> {
        self.runs().flat_map(|run| {
            let mut end = run.start;
            keys[run].chunk_by(|a, b| a == b).map(move |chunk| {
                end += chunk.len();
                (chunk[0], end - chunk.len()..end)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_mask_join_up_again() {
        let mut parts = [Mask::default(), Mask::default()];
        for (key, run) in Mask::full(7).runs_by(&[1, 1, 0, 1, 0, 0, 1]) {
            parts[key as usize].push(run);
        }
        let [mut zeros, ones] = parts;
        assert_eq!(zeros.runs().collect::<Vec<_>>(), [2..3, 4..6]);
        assert_eq!(ones.lanes().collect::<Vec<_>>(), [0, 1, 3, 6]);
        zeros.join(ones);
        assert!(zeros.is_full(7));
    }
}
