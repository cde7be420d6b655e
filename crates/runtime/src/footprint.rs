//! The bytes that a command really read and wrote.

use std::ops::Range;

use rangemap::RangeSet;
use spirula_base::Place;

use crate::Address;

pub type Footprint = Vec<Touch>;

/// All the accesses of one kind to one buffer.
#[derive(Clone, Debug)]
pub struct Touch {
    pub buffer: Address,
    pub kind: TouchKind,
    pub bytes: RangeSet<u64>,
    /// The lines that made them, each with the least range that holds its own.
    pub lines: Vec<(Place, Range<u64>)>,
}

/// An atomic update both reads and writes, and so makes two touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TouchKind {
    pub writes: bool,
    pub is_atomic: bool,
}

impl TouchKind {
    pub const READ: Self = Self { writes: false, is_atomic: false };
    pub const WRITE: Self = Self { writes: true, is_atomic: false };

    /// Whether two accesses to one byte have to be ordered.
    pub fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && !(self.is_atomic && other.is_atomic)
    }
}
