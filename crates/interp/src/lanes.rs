//! A scalar for each invocation of a workgroup.

use crate::mask::Mask;

/// The storage of a register, or of a cell of private memory. It starts as zero.
///
/// While all lanes agree it holds the one value, and steps on it take constant time.
#[derive(Clone, Debug, Default)]
pub struct Lanes {
    varies: bool,
    common: u64,
    /// Allocated when first needed, and then kept.
    each: Vec<u64>,
}

/// What some [`Lanes`] hold.
#[derive(Clone, Copy, Debug)]
pub enum Bits<'a> {
    Uniform(u64),
    Varying(&'a [u64]),
}

impl Lanes {
    #[inline]
    pub fn bits(&self) -> Bits<'_> {
        if self.varies { Bits::Varying(&self.each) } else { Bits::Uniform(self.common) }
    }

    #[inline]
    pub fn fill(&mut self, bits: u64) {
        (self.varies, self.common) = (false, bits);
    }

    /// The lanes, to be written. What they held is lost.
    #[inline]
    pub fn overwrite(&mut self, width: usize) -> &mut [u64] {
        self.varies = true;
        if self.each.is_empty() {
            self.each = vec![0; width];
        }
        &mut self.each
    }

    /// The lanes, to be changed.
    #[inline]
    pub fn edit(&mut self, width: usize) -> &mut [u64] {
        if let Bits::Uniform(bits) = self.bits() {
            self.overwrite(width).fill(bits);
        }
        &mut self.each
    }

    /// Sets the lanes of `mask`. What the others held is lost.
    #[inline]
    pub fn assign(&mut self, source: Bits, mask: &Mask, width: usize) {
        match source {
            Bits::Uniform(bits) => self.fill(bits),
            Bits::Varying(_) => source.copy_to(self.overwrite(width), mask),
        }
    }

    /// Sets the lanes of `mask`, and keeps the others.
    #[inline]
    pub fn merge(&mut self, source: Bits, mask: &Mask, width: usize) {
        match (self.bits(), source) {
            _ if mask.is_full(width) => self.assign(source, mask, width),
            (Bits::Uniform(old), Bits::Uniform(new)) if old == new => {}
            _ => source.copy_to(self.edit(width), mask),
        }
    }
}

impl Bits<'_> {
    #[inline(always)]
    pub fn lane(self, lane: usize) -> u64 {
        match self {
            Self::Uniform(bits) => bits,
            Self::Varying(each) => each[lane],
        }
    }

    /// The value of the lanes of `mask`, if they all have the same.
    #[inline]
    pub fn common(self, mask: &Mask) -> Option<u64> {
        match self {
            Self::Uniform(bits) => Some(bits),
            Self::Varying(each) => agreed(each, mask),
        }
    }

    /// Copies the lanes of `mask`.
    pub fn copy_to(self, target: &mut [u64], mask: &Mask) {
        for run in mask.runs() {
            match self {
                Self::Uniform(bits) => target[run].fill(bits),
                Self::Varying(each) => target[run.clone()].copy_from_slice(&each[run]),
            }
        }
    }
}

fn agreed(each: &[u64], mask: &Mask) -> Option<u64> {
    let first = each[mask.lanes().next()?];
    // A chunk is compared without branches, as vectors.
    let agrees = |chunk: &[u64]| chunk.iter().fold(0, |found, bits| found | (bits ^ first)) == 0;
    mask.runs().all(|run| each[run].chunks(32).all(agrees)).then_some(first)
}
