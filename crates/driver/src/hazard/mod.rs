//! Finds the accesses of two commands that conflict and lack a dependency, by Vulkan's memory model.
//!
//! | The earlier, then the later | What they need |
//! |---|---|
//! | A read, then a write | An execution dependency |
//! | A write, then a write | That, after the first has been made available |
//! | A write, then a read | That, and then it has to be made visible to the read's stage and access |
//!
//! Each access is remembered until the host has seen it finish, or a later one stands for it.
//! What the host itself does to mapped memory is not seen.

mod wording;

use std::ops::Range;
use std::sync::{Arc, Weak};

use rangemap::RangeSet;
use rustc_hash::FxHashMap;
use spirula_base::Place;
use spirula_runtime::{Binding, Finding, TouchKind};

use crate::memory::{Allocation, Extent, Span};
use crate::order::{Dependency, Past, QUEUES, Since, Task, Use, Uses};

/// The bytes of one allocation that a command used in one way.
#[derive(Clone)]
pub struct Access {
    pub allocation: Subject,
    pub how: Use,
    pub is_atomic: bool,
    pub bytes: RangeSet<u64>,
    /// How the command names them, unless by address.
    pub routes: Vec<Route>,
    /// As in a [`Touch`](spirula_runtime::Touch).
    pub lines: Vec<(Place, Range<u64>)>,
}

/// An allocation that may have been freed since.
#[derive(Clone)]
pub struct Subject {
    id: u64,
    allocation: Weak<Allocation>,
}

#[derive(Clone)]
pub struct Route {
    pub span: Span,
    /// Where that is in the allocation.
    pub bytes: Range<u64>,
    pub binding: Option<Binding>,
}

#[derive(Default)]
pub struct Hazards {
    /// By the id of their allocation.
    records: FxHashMap<u64, Vec<Record>>,
}

#[derive(Clone)]
struct Record {
    task: Arc<Task>,
    access: Access,
    /// Of a write.
    available: Since,
    visible: [Uses; QUEUES],
}

struct Hazard<'a> {
    earlier: &'a Record,
    task: &'a Task,
    access: &'a Access,
    /// All the task's uses that lack their dependency on it.
    uses: Uses,
    first_byte: u64,
}

impl From<&Arc<Allocation>> for Subject {
    fn from(allocation: &Arc<Allocation>) -> Self {
        Self { id: allocation.id, allocation: Arc::downgrade(allocation) }
    }
}

impl Access {
    /// Of all of an extent.
    pub fn of(Extent { allocation, bytes }: &Extent, how: Use, span: Option<&Span>) -> Self {
        let route =
            span.map(|span| Route { span: span.clone(), bytes: bytes.clone(), binding: None });
        Self {
            allocation: allocation.into(),
            how,
            is_atomic: false,
            bytes: Some(bytes.clone()).filter(|it| !it.is_empty()).into_iter().collect(),
            routes: route.into_iter().collect(),
            lines: Vec::new(),
        }
    }

    fn kind(&self) -> TouchKind {
        TouchKind { writes: self.how.writes(), is_atomic: self.is_atomic }
    }

    fn bounds(&self) -> Option<Range<u64>> {
        Some(self.bytes.first()?.start..self.bytes.last()?.end)
    }

    fn first_shared_byte(&self, other: &Self) -> Option<u64> {
        let (own, others) = (self.bounds()?, other.bounds()?);
        let is_near = own.start < others.end && others.start < own.end;
        Some(is_near.then(|| self.bytes.intersection(&other.bytes).next())??.start)
    }

    fn route_to(&self, byte: u64) -> Option<&Route> {
        self.routes.iter().find(|route| route.bytes.contains(&byte))
    }
}

impl Hazards {
    /// Takes the tasks in the order of the plan. Gives each finding with what makes it the same as another.
    pub fn add(&mut self, task: Task, accesses: Vec<Access>) -> Vec<(String, Finding)> {
        let findings =
            self.find(&task, &accesses).iter().map(|it| (it.key(), it.finding())).collect();
        let task = Arc::new(task);
        for access in accesses {
            let new = Record {
                task: task.clone(),
                access,
                available: Since::NEVER,
                visible: Default::default(),
            };
            let records = self.records.entry(new.access.allocation.id).or_default();
            records.retain(|old| !new.stands_for(old));
            records.push(new);
        }
        findings
    }

    /// One for each earlier command and resource. A read comes first, since its result is what shows.
    fn find<'a>(&'a self, task: &'a Task, accesses: &'a [Access]) -> Vec<Hazard<'a>> {
        let mut found: Vec<Hazard> = Vec::new();
        let [reads, writes] =
            [false, true].map(|writes| accesses.iter().filter(move |it| it.how.writes() == writes));
        for access in reads.chain(writes) {
            let records = self.records.get(&access.allocation.id).into_iter().flatten();
            for earlier in records.filter(|earlier| !earlier.allows(task, access)) {
                let Some(first_byte) = earlier.access.first_shared_byte(access) else { continue };
                let new = Hazard { earlier, task, access, uses: access.how.into(), first_byte };
                match found.iter_mut().find(|old| old.is_about_the_same_as(&new)) {
                    Some(old)
                        if earlier.access.how.writes() && !old.earlier.access.how.writes() =>
                    {
                        *old = new
                    }
                    Some(old) => old.uses |= access.how,
                    None => found.push(new),
                }
            }
        }
        found
    }

    pub fn depend(&mut self, dependency: &Dependency) {
        let Some(span) = &dependency.span else {
            return self
                .records
                .values_mut()
                .flatten()
                .for_each(|record| record.depend(dependency));
        };
        let Some(extent) = span.clone().clamped().extent().ok().filter(|it| !it.bytes.is_empty())
        else {
            return;
        };
        let records = self.records.entry(extent.allocation.id).or_default();
        let mut parts_outside = Vec::new();
        for record in records
            .iter_mut()
            .filter(|it| it.access.how.writes() && it.access.bytes.overlaps(&extent.bytes))
        {
            let bounds = record.access.bounds().unwrap_or_default();
            if bounds.start < extent.bytes.start || bounds.end > extent.bytes.end {
                let mut outside = record.clone();
                outside.access.bytes.remove(extent.bytes.clone());
                outside
                    .access
                    .bytes
                    .iter()
                    .for_each(|range| record.access.bytes.remove(range.clone()));
                parts_outside.push(outside);
            }
            record.depend(dependency);
        }
        records.extend(parts_outside);
    }

    pub fn forget(&mut self, finished: &Past) {
        self.records.retain(|_, records| {
            records.retain(|record| !finished.holds(record.task.point));
            !records.is_empty()
        });
    }
}

impl Record {
    fn depend(&mut self, Dependency { queue, time, after, flushed, second, .. }: &Dependency) {
        if self.access.how.writes()
            && (flushed.holds(self.task.point) || self.available.leads_to(after))
        {
            self.available.add(*queue, second.stages, *time);
            self.visible[*queue] |= second.uses;
        }
    }

    /// Whether a later access may be to the same bytes.
    fn allows(&self, Task { point, after, .. }: &Task, access: &Access) -> bool {
        let (own, other) = (self.access.kind(), access.kind());
        match (own.writes, other.writes) {
            _ if self.task.point.time == point.time || !own.conflicts_with(other) => true,
            (false, _) => after.holds(self.task.point),
            (true, true) => {
                self.available.leads_to(&after.with(point.queue, point.stage.into(), point.time))
            }
            (true, false) => self.visible[point.queue].contains(access.how),
        }
    }

    /// Whether any access that would be in hazard with `old` is so with this.
    fn stands_for(&self, old: &Self) -> bool {
        let lane = |it: &Self| (it.task.point.queue, it.access.how, it.access.is_atomic);
        (self.access.kind() == TouchKind::WRITE || lane(self) == lane(old))
            && old.access.bytes.iter().all(|range| self.access.bytes.gaps(range).next().is_none())
    }
}

impl Hazard<'_> {
    fn is_about_the_same_as(&self, other: &Self) -> bool {
        let subject = |it: &Self| {
            let resource =
                it.access.route_to(it.first_byte).map(|route| Arc::as_ptr(&route.span.resource));
            (it.earlier.task.point.time, it.access.allocation.id, resource)
        };
        subject(self) == subject(other)
    }
}
