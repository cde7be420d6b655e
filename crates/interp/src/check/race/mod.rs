//! Finds accesses to one byte that the Vulkan memory model does not order.
//!
//! Memory remembers its accesses as [`Record`]s, in the manner of FastTrack (Flanagan and Freund,
//! 2009), and each new access is held against them. Few vector clocks are needed: invocations
//! synchronize in a hierarchy of scopes, so a few times for each lane say what is ordered. For the
//! same reason two records of each kind of access suffice, the latest and the one most distant
//! from it. Only where atomics order some of three or more readers can a race escape.

mod handover;
mod meetings;
mod order;
mod record;

pub use self::order::{Disorder, Order};
use self::record::Kind;
pub use self::record::{History, Record, TIME_LIMIT};
use crate::mask::Mask;
use crate::plan::notes::SiteId;

/// One step's accesses to one memory.
#[derive(Clone, Copy)]
pub struct Accesses<'a> {
    pub history: &'a History,
    pub site: SiteId,
    pub lanes: &'a Mask,
    /// For each lane.
    pub offsets: &'a [u64],
    pub bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Conflict {
    pub lane: usize,
    pub earlier: Record,
    pub disorder: Disorder,
}

impl Accesses<'_> {
    #[inline(always)]
    fn for_each_cell(self, mut visit: impl FnMut(usize, usize)) {
        let shift = self.history.shift;
        for part in 0..self.bytes.div_ceil(1 << shift) as usize {
            self.lanes.for_each(|lane| visit(lane, (self.offsets[lane] >> shift) as usize + part));
        }
    }
}

impl Order<'_> {
    /// Records the accesses before it looks at any others, so that of two threads one sees the other.
    pub fn access(&mut self, accesses: Accesses, conflicts: &mut Vec<Conflict>) {
        let Accesses { history, site: id, .. } = accesses;
        let (site, view) = (&self.notes.sites[id], self.view(id));
        let own = Kind::of(site);
        let mut judge = |this: &mut Self, lane, earlier| {
            let disorder = this.disorder(earlier, lane, site);
            conflicts.extend(disorder.map(|disorder| Conflict { lane, earlier, disorder }));
        };
        let (latest, mut distant) = (history.latest(own), None);
        accesses.for_each_cell(|lane, cell| {
            let displaced = latest.replace(cell, Record::new(view.now, id, lane));
            let distance = view.distance(displaced, lane);
            if distance > 0 {
                let distant = *distant.get_or_insert_with(|| history.distant(own));
                let kept = distant.get(cell);
                if distance >= view.distance(kept, lane) {
                    distant.replace(cell, displaced);
                }
                if site.writes {
                    judge(self, lane, displaced);
                }
            }
        });
        for track in history.rivals(own) {
            accesses.for_each_cell(|lane, cell| {
                let earlier = track.get(cell);
                if view.distance(earlier, lane) > 0 {
                    judge(self, lane, earlier);
                }
            });
        }
    }
}
