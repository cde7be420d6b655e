//! Which earlier accesses happen before the present one.
//!
//! Time advances at each barrier, and goes on from one workgroup to the next. A lane's accesses
//! are *released* by its own fence, *published* by a control barrier after that, and *visible*
//! after a fence that acquires. Any lane's acquire counts for all, and under the GLSL450 model a
//! control barrier needs none.

use std::ops::Range;

use super::handover::{Handovers, Release};
use super::meetings::Meetings;
use super::record::Record;
use crate::mask::Mask;
use crate::plan::Plan;
use crate::plan::notes::{Class, Fence, Level, Notes, Site, SiteId};

pub struct Order<'a> {
    pub(super) notes: &'a Notes,
    subgroup_size: usize,
    /// The times that are this thread's to use.
    times: Range<u64>,
    now: u64,
    /// When the workgroup began.
    start: u64,
    clocks: [Clocks; 2],
    /// When the workgroup last waited, in a barrier or any other operation of its scope.
    workgroup_met: u64,
    /// The same within subgroups, and then for barriers alone.
    met: Meetings,
    met_at_barriers: Meetings,
    /// One for each of [`CHANNELS`].
    handovers: [Handovers; 3],
}

/// What an atomic can hand over, and to whom.
const CHANNELS: [(Class, Level); 3] = [
    (Class::Workgroup, Level::Workgroup),
    (Class::Buffer, Level::Workgroup),
    (Class::Buffer, Level::Device),
];

/// For one class of memory: by level from the subgroup up, and then by lane, the time before which
/// that lane's accesses are in each state.
struct Clocks {
    released: [Vec<u64>; 3],
    published: [Vec<u64>; 2],
    visible: [Vec<u64>; 2],
    /// All accesses before this are visible to the workgroup.
    settled: u64,
    /// Whether any site keeps its accesses from the workgroup, whatever the barriers.
    has_short_reach: bool,
    has_cooperation: bool,
}

/// Why two accesses are not ordered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disorder {
    /// Nothing lies between them. They are this far apart.
    Concurrent(Level),
    /// The invocations waited for each other, but not for their memory.
    OnlyExecution,
    /// A barrier lies between them, but one does not take part in barriers.
    Incoherent,
    /// Both are atomic, but not with respect to each other.
    NarrowAtomic,
}

/// What the quick test of a record needs, for one step.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub now: u64,
    start: u64,
    settled: u64,
    /// Records before this are of no access, or of memory that is gone.
    oldest: u64,
    subgroup_size: usize,
    /// Where a class has cooperative sites, the lane in a record may not be the one on a device.
    cooperation: Option<(&'a Notes, &'a Site)>,
}

impl View<'_> {
    /// Zero if the earlier access is plainly ordered, and greater the more it would take to order it.
    #[inline(always)]
    pub fn distance(self, earlier: Record, lane: usize) -> u8 {
        let (time, apart) = (earlier.time(), earlier.lane() ^ lane);
        if time < self.start || time > self.now {
            if time < self.oldest { 0 } else { 3 }
        } else if time < self.settled {
            0
        } else if apart >= self.subgroup_size {
            2
        } else {
            let differs = |(notes, site): (&Notes, &Site)| {
                notes.sites[earlier.site()].cooperation != site.cooperation
            };
            (apart != 0 || self.cooperation.is_some_and(differs)).into()
        }
    }
}

fn slot(level: Level) -> usize {
    level as usize - Level::Subgroup as usize
}

fn copy_lanes(to: &mut [u64], from: &[u64], lanes: &Mask) {
    lanes.runs().for_each(|run| to[run.clone()].copy_from_slice(&from[run]));
}

impl<'a> Order<'a> {
    pub fn new(plan: &'a Plan, times: Range<u64>) -> Self {
        let (notes, lanes) = (&plan.notes, || vec![0; plan.width]);
        let clocks = Class::ALL.map(|class| {
            let sites = || notes.sites.values().filter(|site| site.class == class);
            Clocks {
                released: [lanes(), lanes(), lanes()],
                published: [lanes(), lanes()],
                visible: [lanes(), lanes()],
                settled: 0,
                has_short_reach: sites()
                    .any(|site| site.is_private || site.reach < Level::Workgroup),
                has_cooperation: sites().any(|site| site.cooperation.is_some()),
            }
        });
        let handovers = CHANNELS.map(|_| Handovers::new(plan.width));
        let (now, subgroup_size) = (times.start, plan.subgroup_size);
        Self {
            notes,
            subgroup_size,
            times,
            now,
            start: now,
            clocks,
            workgroup_met: 0,
            met: Meetings::new(plan.width, subgroup_size),
            met_at_barriers: Meetings::new(plan.width, subgroup_size),
            handovers,
        }
    }

    /// Gives the time at which the workgroup starts.
    pub fn start_workgroup(&mut self) -> u64 {
        self.now += 1;
        self.start = self.now;
        for (handovers, (_, level)) in self.handovers.iter_mut().zip(CHANNELS) {
            handovers.start_workgroup(level == Level::Device);
        }
        self.start
    }

    pub fn has_time_left(&self) -> bool {
        self.now < self.times.end
    }

    pub fn is_now(&self, record: Record) -> bool {
        record.time() == self.now
    }

    pub fn is_of_this_workgroup(&self, record: Record) -> bool {
        (self.start..=self.now).contains(&record.time())
    }

    pub(super) fn view(&self, site: SiteId) -> View<'a> {
        let (&Self { notes, now, start, subgroup_size, .. }, site) =
            (self, &self.notes.sites[site]);
        let clocks = &self.clocks[site.class as usize];
        let oldest = if site.class == Class::Workgroup { start } else { 1 };
        let cooperation = clocks.has_cooperation.then_some((notes, site));
        View { now, start, settled: clocks.settled, oldest, subgroup_size, cooperation }
    }

    /// The lanes wait for each other, as they do in any operation of their scope.
    pub fn meet(&mut self, level: Level, lanes: &Mask) {
        self.now += 1;
        self.met.hold(lanes, self.now);
        if level >= Level::Workgroup {
            self.workgroup_met = self.now;
        }
    }

    pub fn barrier(&mut self, execution: Option<Level>, fence: Fence, lanes: &Mask) {
        self.release(fence, lanes);
        if let Some(level) = execution {
            self.meet(level, lanes);
            self.met_at_barriers.hold(lanes, self.now);
            for class in Class::ALL {
                let Clocks { released, published, .. } = &mut self.clocks[class as usize];
                (0..=slot(level))
                    .for_each(|at| copy_lanes(&mut published[at], &released[at], lanes));
                if !self.notes.has_vulkan_model {
                    self.reveal(class, level, lanes);
                }
            }
            if level == Level::Workgroup {
                self.handovers.iter_mut().for_each(Handovers::share);
            }
        }
        self.acquire(fence, lanes);
    }

    pub fn release(&mut self, fence: Fence, lanes: &Mask) {
        for class in Class::ALL.into_iter().filter(|&class| fence.releases(class)) {
            self.now += 1;
            for released in &mut self.clocks[class as usize].released[..fence.level as usize] {
                lanes.runs().for_each(|run| released[run].fill(self.now));
            }
        }
    }

    pub fn acquire(&mut self, fence: Fence, lanes: &Mask) {
        for class in Class::ALL.into_iter().filter(|&class| fence.acquires(class)) {
            self.reveal(class, fence.level, lanes);
        }
        for (handovers, (class, level)) in self.handovers.iter_mut().zip(CHANNELS) {
            if fence.acquires(class) && serves(fence.level, level) {
                handovers.acquire(lanes);
            }
        }
    }

    fn reveal(&mut self, class: Class, level: Level, lanes: &Mask) {
        let Clocks { published, visible, settled, has_short_reach, .. } =
            &mut self.clocks[class as usize];
        if level >= Level::Subgroup {
            copy_lanes(&mut visible[0], &published[0], lanes);
        }
        if level >= Level::Workgroup {
            visible[1].copy_from_slice(&published[1]);
            *settled = if *has_short_reach {
                0
            } else {
                visible[1].iter().copied().fold(u64::MAX, u64::min)
            };
        }
    }

    /// One lane's atomic on the memory that `place` stands for, between its release and its acquire.
    pub fn hand_over(&mut self, place: u64, lane: usize, scope: Level, [reads, writes]: [bool; 2]) {
        let has_acquired_in_workgroup = self.handovers[1].knows_any(lane);
        for (handovers, (class, level)) in self.handovers.iter_mut().zip(CHANNELS) {
            if !serves(scope, level) {
                continue;
            }
            let Clocks { released, visible, .. } = &self.clocks[class as usize];
            let own = released[slot(scope.min(level))][lane];
            let is_news = own > self.start && (level == Level::Device || own > visible[1][lane]);
            let release = is_news.then(|| {
                let latest = |times: &[u64]| times.iter().copied().fold(0, u64::max).min(own);
                let subgroup = visible[0].chunks(self.subgroup_size).nth(lane / self.subgroup_size);
                let passes_on_all = level == Level::Device && has_acquired_in_workgroup;
                let workgroup = if passes_on_all { own } else { latest(&visible[1]) };
                Release {
                    start: self.start,
                    lane,
                    own,
                    subgroup: subgroup.map_or(0, latest),
                    workgroup,
                }
            });
            handovers.atomic(place, lane, self.now, [reads, writes], release);
        }
    }

    pub(super) fn disorder(
        &mut self,
        earlier: Record,
        lane: usize,
        site: &Site,
    ) -> Option<Disorder> {
        let (other, time, from) =
            (&self.notes.sites[earlier.site()], earlier.time(), earlier.lane());
        let spans_subgroups = |site: &Site| {
            site.cooperation.is_some_and(|it| it.owners as usize > self.subgroup_size)
        };
        let apart = match self.is_of_this_workgroup(earlier) {
            false => Level::Device,
            true if from ^ lane >= self.subgroup_size
                || spans_subgroups(site)
                || spans_subgroups(other) =>
            {
                Level::Workgroup
            }
            true => Level::Subgroup,
        };
        let scopes = site.atomic.zip(other.atomic).map(|(a, b)| a.min(b));
        if scopes >= Some(apart) {
            return None;
        }
        let has_met = |meetings: &Meetings| match apart {
            Level::Subgroup => time < meetings.latest(lane, from),
            Level::Workgroup => time < self.workgroup_met,
            _ => false,
        };
        let visible = &self.clocks[site.class as usize].visible[slot(apart)..];
        let is_visible = visible.iter().any(|times| time < times[from]);
        let mut channels =
            self.handovers.iter_mut().zip(CHANNELS).filter(|(_, (class, _))| *class == site.class);
        let is_synchronized = is_visible && has_met(&self.met_at_barriers)
            || channels.any(|(it, _)| {
                it.covers(lane, earlier, other.atomic.is_some(), self.subgroup_size)
            });
        let reaches = !other.writes || other.reach >= apart && (site.writes || site.reach >= apart);
        match (is_synchronized, scopes) {
            (true, _) if reaches && !site.is_private && !other.is_private => None,
            (true, _) => Some(Disorder::Incoherent),
            (_, Some(_)) => Some(Disorder::NarrowAtomic),
            _ if has_met(&self.met) => Some(Disorder::OnlyExecution),
            _ => Some(Disorder::Concurrent(apart)),
        }
    }
}

/// Atomics and fences of subgroup scope are not told from those of the workgroup.
fn serves(scope: Level, channel: Level) -> bool {
    scope >= if channel == Level::Device { channel } else { Level::Subgroup }
}
