//! A scalar for each invocation of a workgroup.

use std::ops::Range;

use crate::mask::Mask;

/// The storage of a register, or of a cell of private memory. It starts as zero.
///
/// While all lanes agree it holds the one value, and steps on it take constant time.
#[derive(Clone, Debug, Default)]
pub struct Lanes {
    varies: bool,
    common: u64,
    /// Whether `each` is full of `common`.
    is_spread: bool,
    /// Allocated when first needed, and then kept.
    each: Box<[u64]>,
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
        self.is_spread &= self.common == bits;
        (self.varies, self.common) = (false, bits);
    }

    /// Makes [`Self::each`] valid. A constant is spread out only once.
    #[inline]
    pub fn spread(&mut self, width: usize) {
        if !(self.varies | self.is_spread) {
            self.spread_anew(width);
        }
    }

    #[inline(never)]
    fn spread_anew(&mut self, width: usize) {
        let bits = self.common;
        self.overwrite(width).fill(bits);
        (self.varies, self.is_spread) = (false, true);
    }

    /// A value for each lane, if they vary or have been [spread](Self::spread).
    #[inline]
    pub fn each(&self) -> &[u64] {
        &self.each
    }

    /// The lanes, to be written. What they held is lost.
    #[inline]
    pub fn overwrite(&mut self, width: usize) -> &mut [u64] {
        (self.varies, self.is_spread) = (true, false);
        if self.each.is_empty() {
            self.each = vec![0; width].into();
        }
        &mut self.each
    }

    /// As [`Self::overwrite`], for lanes that are away until [`Self::give_back`].
    #[inline]
    pub fn lend(&mut self, width: usize) -> Box<[u64]> {
        self.overwrite(width);
        std::mem::take(&mut self.each)
    }

    #[inline]
    pub fn give_back(&mut self, each: Box<[u64]>) {
        self.each = each;
    }

    /// The lanes, to be changed.
    #[inline]
    pub fn edit(&mut self, width: usize) -> &mut [u64] {
        self.spread(width);
        self.overwrite(width)
    }

    /// Sets the lanes of `mask`. What the others held is lost.
    #[inline(always)]
    pub fn assign(&mut self, source: Bits, mask: &Mask, width: usize) {
        match source {
            Bits::Uniform(bits) => self.fill(bits),
            Bits::Varying(each) => {
                self.overwrite(width)[mask.span()].copy_from_slice(&each[mask.span()])
            }
        }
    }

    /// As [`Self::assign`], but keeps just one value if they agree.
    #[inline]
    pub fn assign_briefly(&mut self, source: Bits, mask: &Mask, width: usize) {
        self.assign(source.common(mask).map_or(source, Bits::Uniform), mask, width);
    }

    /// Sets the lanes of `mask`, and keeps the others.
    #[inline(always)]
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

    /// Whether `test` holds in some lane of `mask`. It has no early exit, so that it is vectorised.
    #[inline(always)]
    pub fn any(self, mask: &Mask, test: impl Fn(u64) -> bool) -> bool {
        match self {
            Self::Uniform(bits) => test(bits),
            Self::Varying(each) => mask
                .runs()
                .any(|run| each[run].iter().fold(false, |found, &bits| found | test(bits))),
        }
    }

    #[inline(always)]
    pub fn map_into(self, target: &mut [u64], span: Range<usize>, map: impl Fn(u64) -> u64) {
        match self {
            Self::Uniform(bits) => target[span].fill(map(bits)),
            Self::Varying(each) => target[span.clone()]
                .iter_mut()
                .zip(&each[span])
                .for_each(|(to, &bits)| *to = map(bits)),
        }
    }

    /// Copies the lanes of `mask`.
    pub fn copy_to(self, target: &mut [u64], mask: &Mask) {
        for run in mask.runs() {
            match self {
                _ if run.len() == 1 => target[run.start] = self.lane(run.start),
                Self::Uniform(bits) => target[run].fill(bits),
                Self::Varying(each) => target[run.clone()].copy_from_slice(&each[run]),
            }
        }
    }
}

fn agreed(each: &[u64], mask: &Mask) -> Option<u64> {
    let [first, .., last] = each[mask.span()] else { return each[mask.span()].first().copied() };
    // A chunk is compared without branches, as vectors.
    let agrees = |chunk: &[u64]| chunk.iter().fold(0, |found, bits| found | (bits ^ first)) == 0;
    (first == last && mask.runs().all(|run| each[run].chunks(32).all(agrees))).then_some(first)
}
