//! The shadow state of memory that can be raced on.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use spirula_base::{Error, Index, Result};
use spirula_ir::limits::INVOCATIONS;
use spirula_runtime::SharedWords;

use crate::plan::notes::{Class, Notes, SITES, Site, SiteId};

const LANE_BITS: u32 = INVOCATIONS.most.next_power_of_two().ilog2();
const SITE_BITS: u32 = SITES.most.next_power_of_two().ilog2();
pub const TIME_LIMIT: u64 = 1 << (64 - LANE_BITS - SITE_BITS);

/// When, where and by whom memory was accessed. No access happens at time zero.
#[derive(Clone, Copy)]
pub struct Record(u64);

impl Record {
    #[inline(always)]
    pub fn new(time: u64, site: SiteId, lane: usize) -> Self {
        Self((time << SITE_BITS | site.index() as u64) << LANE_BITS | lane as u64)
    }

    #[inline(always)]
    pub fn time(self) -> u64 {
        self.0 >> (LANE_BITS + SITE_BITS)
    }

    #[inline(always)]
    pub fn site(self) -> SiteId {
        SiteId::new((self.0 >> LANE_BITS) as usize % (1 << SITE_BITS))
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % (1 << LANE_BITS)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Read, Self::Write, Self::AtomicRead, Self::AtomicWrite];

    pub fn of(site: &Site) -> Self {
        Self::ALL[2 * usize::from(site.atomic.is_some()) + usize::from(site.writes)]
    }

    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }
}

/// The records of one memory. A track takes up room only on the pages that are written.
pub struct History {
    /// A cell has `1 << shift` bytes. No write is of part of one.
    pub shift: u32,
    /// Whether threads share it.
    is_contended: bool,
    /// For each kind that the kernel has, the latest and the most distant.
    tracks: [Option<[Storage; 2]>; 4],
}

struct Storage {
    records: SharedWords,
    is_used: AtomicBool,
}

/// A record for each cell.
#[derive(Clone, Copy)]
pub struct Track<'a> {
    records: &'a [AtomicU64],
    is_contended: bool,
}

impl History {
    pub fn new(
        notes: &Notes,
        class: Class,
        bytes: u64,
        cell_bytes: u32,
        is_contended: bool,
    ) -> Result<Self> {
        let storage = || {
            let records = SharedWords::zeroed(bytes.div_ceil(cell_bytes.into()) as usize)?;
            Ok::<_, Error>(Storage { records, is_used: AtomicBool::new(false) })
        };
        let mut tracks: [_; 4] = Default::default();
        for site in notes.sites.values().filter(|site| site.class == class) {
            if let unallocated @ None = &mut tracks[Kind::of(site) as usize] {
                *unallocated = Some([storage()?, storage()?]);
            }
        }
        Ok(Self { shift: cell_bytes.ilog2(), is_contended, tracks })
    }

    pub fn latest(&self, kind: Kind) -> Track<'_> {
        self.track(kind, 0)
    }

    pub fn distant(&self, kind: Kind) -> Track<'_> {
        self.track(kind, 1)
    }

    fn track(&self, kind: Kind, slot: usize) -> Track<'_> {
        let Storage { records, is_used } =
            &self.tracks[kind as usize].as_ref().expect("a site has this kind")[slot];
        if !is_used.load(SeqCst) {
            is_used.store(true, SeqCst);
        }
        Track { records, is_contended: self.is_contended }
    }

    /// The tracks that an access of this kind may conflict with, but for the one that it has just entered.
    pub fn rivals(&self, own: Kind) -> impl Iterator<Item = Track<'_>> {
        let kinds = Kind::ALL.into_iter().filter(move |kind| kind.writes() || own.writes());
        let tracks = kinds.filter_map(move |kind| {
            Some(&self.tracks[kind as usize].as_ref()?[usize::from(kind == own)..])
        });
        let used = tracks.flatten().filter(|it| it.is_used.load(SeqCst));
        used.map(|it| Track { records: &it.records, is_contended: self.is_contended })
    }
}

impl Track<'_> {
    #[inline(always)]
    pub fn get(self, cell: usize) -> Record {
        Record(self.records[cell].load(SeqCst))
    }

    #[inline(always)]
    pub fn replace(self, cell: usize, Record(new): Record) -> Record {
        let cell = &self.records[cell];
        if self.is_contended {
            return Record(cell.swap(new, SeqCst));
        }
        let old = cell.load(Relaxed);
        cell.store(new, Relaxed);
        Record(old)
    }
}
