//! Notes which bytes of its buffers a dispatch reads and writes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rangemap::RangeSet;
use rustc_hash::FxHashMap;
use spirula_base::{Location, Result, Sources};
use spirula_ir::Op;
use spirula_runtime::{Address, Footprint, Memory, SharedWords, Touch, TouchKind};

use super::access::Visit;
use super::memories::{Home, Region};
use super::watcher::Watcher;
use crate::mask::Mask;

/// For each allocation, a bit for each byte and kind of touch.
pub struct Marks(Vec<Option<Bitmaps>>);

struct Bitmaps {
    /// One bitmap after the other.
    words: SharedWords,
    words_in_each: u64,
}

/// The least range that holds the accesses of each kind, to each allocation, from each line.
pub type Extents = FxHashMap<(usize, TouchKind, Location), Range<u64>>;

impl Marks {
    pub fn new(allocations: &[Memory]) -> Result<Self> {
        let bitmaps = |memory: &Memory| {
            let words_in_each = memory.size().div_ceil(64);
            let words =
                (words_in_each > 0).then(|| SharedWords::zeroed(4 * words_in_each as usize));
            Ok(words.transpose()?.map(|words| Bitmaps { words, words_in_each }))
        };
        allocations.iter().map(bitmaps).collect::<Result<_>>().map(Self)
    }

    /// From the extents of all threads.
    pub fn footprint(
        &self,
        all: impl Iterator<Item = Extents>,
        sources: &Sources,
    ) -> Result<Footprint> {
        let mut touches = BTreeMap::<_, FxHashMap<_, _>>::new();
        for ((allocation, kind, line), bytes) in all.flatten() {
            widen(
                touches.entry((allocation, kind)).or_default().entry(line).or_insert(bytes.clone()),
                bytes,
            );
        }
        let touch = |((allocation, kind), lines): ((usize, _), FxHashMap<Location, Range<u64>>)| {
            let mut whole = lines.values().next().cloned().unwrap_or_default();
            lines.values().for_each(|bytes| widen(&mut whole, bytes.clone()));
            let placed =
                lines.into_iter().filter_map(|(at, bytes)| Some((at.place(sources)?, bytes)));
            let bytes = self.0[allocation].as_ref().map(|it| it.ranges(kind, whole));
            let buffer = Address::of_allocation(allocation)?;
            Ok(Touch { buffer, kind, bytes: bytes.unwrap_or_default(), lines: placed.collect() })
        };
        touches.into_iter().map(touch).collect()
    }
}

impl Bitmaps {
    fn first_word(&self, kind: TouchKind) -> u64 {
        self.words_in_each * (2 * u64::from(kind.is_atomic) + u64::from(kind.writes))
    }

    #[inline(always)]
    fn mark(&self, kind: TouchKind, offset: u64, bytes: u32) {
        let bits = ((1u128 << bytes) - 1) << (offset % 64);
        for (bits, index) in [bits as u64, (bits >> 64) as u64].into_iter().zip(offset / 64..) {
            let word = || &self.words[(self.first_word(kind) + index) as usize];
            if bits != 0 && word().load(Relaxed) & bits != bits {
                word().fetch_or(bits, Relaxed);
            }
        }
    }

    fn ranges(&self, kind: TouchKind, within: Range<u64>) -> RangeSet<u64> {
        let mut runs: Vec<Range<u64>> = Vec::new();
        for index in within.start / 64..within.end.div_ceil(64) {
            let mut bits = self.words[(self.first_word(kind) + index) as usize].load(Relaxed);
            while bits != 0 {
                let first = bits.trailing_zeros();
                let end = first + (bits >> first).trailing_ones();
                bits &= u64::MAX.unbounded_shl(end);
                let [first, end] = [first, end].map(|bit| 64 * index + u64::from(bit));
                match runs.last_mut() {
                    Some(last) if last.end == first => last.end = end,
                    _ => runs.push(first..end),
                }
            }
        }
        runs.into_iter().collect()
    }
}

fn widen(whole: &mut Range<u64>, part: Range<u64>) {
    *whole = whole.start.min(part.start)..whole.end.max(part.end);
}

impl Watcher<'_> {
    #[inline]
    pub fn note_touches(&mut self, visit: Visit, region: Region, lanes: &Mask) {
        let (Some(Marks(marks)), Home::Allocation(allocation)) =
            (&self.memories.marks, region.home)
        else {
            return;
        };
        let Some(bitmaps) = &marks[allocation] else { return };
        let (reads, writes) = match visit.note.atomic {
            Some((op, ..)) => (op != Op::AtomicStore, op != Op::AtomicLoad),
            None => (visit.value.is_none(), visit.value.is_some()),
        };
        let (is_atomic, bytes) = (visit.note.atomic.is_some(), visit.access.bytes);
        for writes in [reads.then_some(false), writes.then_some(true)].into_iter().flatten() {
            let (kind, mut least, mut most) = (TouchKind { writes, is_atomic }, u64::MAX, 0);
            lanes.for_each(|lane| {
                let offset = self.offsets[lane];
                bitmaps.mark(kind, offset, bytes);
                (least, most) = (least.min(offset), most.max(offset));
            });
            let (line, extent) =
                (Location { column: 0, ..visit.step.location }, least..most + u64::from(bytes));
            widen(self.extents.entry((allocation, kind, line)).or_insert(extent.clone()), extent);
        }
    }
}
