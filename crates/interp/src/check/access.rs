//! Checks loads, stores and atomics, and carries taints through memory.

use smallvec::{SmallVec, smallvec};
use spirula_ir::Op;
use spirula_runtime::FindingKind;

use super::log::Occurrence;
use super::memories::{Home, Region};
use super::taint::{Taint, is_finite};
use super::values::{Use, taint_of};
use super::watcher::Watcher;
use crate::lanewise::Lanewise;
use crate::machine::Machine;
use crate::mask::Mask;
use crate::plan::notes::{AccessNote, Cause, Note};
use crate::plan::{Access, Register, Step};
use crate::pointer::{self, Space};

/// A step that accesses memory, as it is taken.
#[derive(Clone, Copy)]
pub struct Visit<'m> {
    pub machine: &'m Machine<'m>,
    pub step: &'m Step,
    pub access: Access,
    pub note: &'m AccessNote,
    /// What a store writes.
    pub value: Option<Register>,
}

impl<'m> Visit<'m> {
    pub fn new(
        machine: &'m Machine<'m>,
        step: &'m Step,
        access: Access,
        value: Option<Register>,
    ) -> Self {
        let Some(Note::Access(note)) = step.note.as_deref() else {
            unreachable!("each access has a note")
        };
        Self { machine, step, access, note, value }
    }

    #[inline(always)]
    pub fn bits(self, register: Register, lane: usize) -> u64 {
        self.machine.registers[register].bits().lane(lane)
    }

    #[inline(always)]
    pub fn address(self, lane: usize) -> u64 {
        self.access.address(self.bits(self.access.pointer, lane))
    }

    /// What happens to the memory.
    pub fn participle(self) -> &'static str {
        match (self.note.atomic, self.value) {
            (Some((Op::AtomicLoad, ..)), _) => "read atomically",
            (Some(_), _) => "written atomically",
            (None, Some(_)) => "written",
            (None, None) => "read",
        }
    }
}

impl Watcher<'_> {
    pub fn load(&mut self, machine: &Machine, step: &Step, access: Access, result: Register) {
        let (visit, width) = (Visit::new(machine, step, access, None), self.plan.width);
        self.taints[result].fill(0);
        if let Some(cell) = self.whole_cell(visit) {
            return self.taints[result].assign_briefly(
                self.private.cells[cell].bits(),
                &machine.active,
                width,
            );
        }
        for (region, lanes) in self.locate(visit) {
            let (offsets, shared, private) = (&self.offsets, &self.shared, &self.private);
            let mut taint = |lane: usize, taint: Taint| {
                if taint != Taint::CLEAN {
                    self.taints[result].edit(width)[lane] = taint.0;
                }
            };
            if access.space == Space::Private {
                lanes.for_each(|lane| {
                    taint(lane, private.load(visit.address(lane), access.bytes, lane))
                });
            } else if region.home == Home::Workgroup {
                lanes.for_each(|lane| {
                    if !shared.is_clean(offsets[lane], access.bytes) {
                        taint(lane, shared.load(offsets[lane], access.bytes, region.unset));
                    }
                });
            }
            self.race(visit, region, &lanes);
        }
    }

    pub fn store(&mut self, machine: &Machine, step: &Step, access: Access, value: Register) {
        let visit = Visit::new(machine, step, access, Some(value));
        if let Some(cell) = self.whole_cell(visit) {
            return self.private.cells[cell].merge(
                self.taints[value].bits(),
                &machine.active,
                self.plan.width,
            );
        }
        for (region, lanes) in self.locate(visit) {
            let taints = self.taints[value].bits();
            if access.space == Space::Private {
                lanes.for_each(|lane| {
                    self.private.store(
                        visit.address(lane),
                        access.bytes,
                        lane,
                        Taint(taints.lane(lane)),
                    )
                });
            } else if region.home == Home::Workgroup {
                lanes.for_each(|lane| {
                    self.shared.store(self.offsets[lane], access.bytes, Taint(taints.lane(lane)))
                });
            } else if !self.is_clean(value) && !visit.note.is_padding {
                lanes.for_each(|lane| {
                    self.used(step, lane, taint_of(&self.taints, value, lane), Use::Output)
                });
            }
            self.race(visit, region, &lanes);
        }
    }

    pub fn atomic(
        &mut self,
        machine: &Machine,
        step: &Step,
        access: Access,
        update: &dyn Lanewise,
        operands: [Register; 2],
        result: Register,
    ) {
        let visit = Visit::new(machine, step, access, None);
        let (AccessNote { scalar, atomic, .. }, width) = (*visit.note, self.plan.width);
        let (op, fence, overflow) = atomic.expect("an atomic has a fence");
        self.taints[result].fill(0);
        self.order.release(fence, &machine.active);
        for (region, lanes) in self.locate(visit) {
            self.race(visit, region, &lanes);
            for lane in lanes.lanes() {
                let ([old, a, b], offset) = (
                    [result, operands[0], operands[1]].map(|it| visit.bits(it, lane)),
                    self.offsets[lane],
                );
                let (reads, writes) = (
                    op != Op::AtomicStore,
                    op != Op::AtomicLoad && (op != Op::AtomicCompareExchange || old == b),
                );
                let home = if let Home::Allocation(number) = region.home { number } else { 0 };
                self.order.hand_over(
                    pointer::new(home, offset),
                    lane,
                    fence.level,
                    [reads, writes],
                );

                let mut taint = operands
                    .map(|it| taint_of(&self.taints, it, lane))
                    .into_iter()
                    .fold(Taint::CLEAN, Taint::max);
                if let Some(origin) = overflow
                    && [old, a].into_iter().all(|it| is_finite(scalar, it))
                    && !is_finite(scalar, update.once([old, a, b]))
                {
                    self.arises(origin);
                    taint = taint.max(Taint::non_finite(origin));
                }
                if region.home != Home::Workgroup {
                    self.used(step, lane, taint, Use::Output);
                    continue;
                }
                let before = self.shared.load(offset, access.bytes, region.unset);
                self.taints[result].edit(width)[lane] = before.0;
                let worst = if matches!(op, Op::AtomicStore | Op::AtomicExchange) {
                    taint
                } else {
                    taint.max(before)
                };
                let after = if worst.is_doubtful() {
                    worst.with_doubts(u64::MAX, scalar.bits())
                } else {
                    worst
                };
                self.shared.store(offset, access.bytes, after);
            }
        }
        self.order.acquire(fence, &machine.active);
    }

    /// The cell of private memory that all lanes rightly access as a whole, as they mostly do.
    #[inline]
    fn whole_cell(&self, Visit { machine, access, .. }: Visit) -> Option<usize> {
        if access.space != Space::Private || !self.is_clean(access.pointer) {
            return None;
        }
        let (number, offset) = pointer::split(
            access.address(machine.registers[access.pointer].bits().common(&machine.active)?),
        );
        self.plan.private_variables.get(number)?.whole_cell(offset, access.bytes)
    }

    /// Reports the lanes whose addresses are at fault. The others get their offsets, and are sorted by memory.
    fn locate(&mut self, visit: Visit) -> SmallVec<[(Region, Mask); 1]> {
        let Visit { machine: Machine { active, registers, .. }, access, .. } = visit;
        let number = pointer::split(visit.address(active.span().start)).0;
        let region = self.region(access.space, number);
        let (to_offset, pointers) =
            (access.offset.wrapping_sub(pointer::new(number, 0)), registers[access.pointer].bits());
        let end = (region.size + 1).saturating_sub(access.bytes.into());
        // Nearly always all lanes are inside one memory.
        if self.is_clean(access.pointer)
            && visit.note.atomic.is_none()
            && !pointers.any(active, |it| it.wrapping_add(to_offset) >= end)
        {
            if self.is_followed(region) {
                let to_home = to_offset.wrapping_add(region.start);
                pointers.map_into(&mut self.offsets, active.span(), |pointer| {
                    pointer.wrapping_add(to_home)
                });
            }
            return smallvec![(region, active.clone())];
        }
        let mut sound: Vec<_> = active.lanes().filter(|&lane| self.is_sound(visit, lane)).collect();
        let number = |lane| pointer::split(visit.address(lane)).0;
        sound.sort_by_key(|&lane| number(lane));
        let parts = sound.chunk_by(|&a, &b| number(a) == number(b)).map(|lanes| {
            let region = self.region(access.space, number(lanes[0]));
            lanes.iter().for_each(|&lane| {
                self.offsets[lane] = region.start + pointer::split(visit.address(lane)).1
            });
            (region, lanes.iter().copied().collect())
        });
        parts.collect()
    }

    fn is_followed(&self, region: Region) -> bool {
        match region.home {
            Home::Apart => false,
            Home::Workgroup => true,
            Home::Allocation(number) => {
                self.memories.marks.is_some() || self.memories.history(number).is_some()
            }
        }
    }

    #[inline]
    fn region(&self, space: Space, number: usize) -> Region {
        match space {
            Space::Private => {
                let size = self.plan.private_variables.get(number).map_or(0, |it| it.size);
                Region::private(size)
            }
            _ => self.memories.region(space, number),
        }
    }

    /// Reports what is wrong with one lane's address, if anything is.
    fn is_sound(&mut self, visit: Visit, lane: usize) -> bool {
        let Access { space, pointer, bytes, .. } = visit.access;
        let taint = taint_of(&self.taints, pointer, lane);
        let (number, offset) = pointer::split(visit.address(lane));
        let region = self.region(space, number);
        if taint.is_doubtful() {
            self.used(visit.step, lane, taint, Use::Address);
        } else if taint.index_outside().is_some() || offset + u64::from(bytes) > region.size {
            self.report_outside(visit, lane, taint, region.size);
        } else if visit.note.atomic.is_some()
            && !(region.start + offset).is_multiple_of(bytes.into())
        {
            self.report_misaligned(visit, lane);
        } else {
            return true;
        }
        false
    }

    /// `taint` is the pointer's, and `size` that of its memory.
    fn report_outside(&mut self, visit: Visit, lane: usize, taint: Taint, size: u64) {
        let (memories, space, address) = (self.memories, visit.access.space, visit.address(lane));
        let cause = taint.origin().map(|origin| &self.plan.notes.origins[origin].cause);
        let occurrence = Occurrence::error(FindingKind::OutOfBounds, visit.step.location, lane);
        self.log.report(occurrence, |_, finding| {
            let (name, index, problem) = match (cause, taint.index_outside()) {
                (Some(Cause::Outside { path, overrun }), Some(index)) => (
                    memories.name(space, address, &overrun.subscript(path, index)),
                    Some(index),
                    overrun.problem(index),
                ),
                _ => {
                    let path = memories.path(space, address);
                    let problem = match (size, path.length) {
                        (0, _) => "no memory is there".to_owned(),
                        (_, Some(length)) => {
                            format!("its buffer ends after {length} elements, at {size} bytes")
                        }
                        (_, None) => format!("its memory has only {size} bytes"),
                    };
                    (path.text, path.index, problem)
                }
            };
            finding.message = format!("`{name}` is {}, but {problem}", visit.participle());
            finding.remedy =
                "test the index first, even if the value is not used, or make room for it".into();
            (finding.variable, finding.index) = (Some(name), index);
        });
    }

    fn report_misaligned(&mut self, visit: Visit, lane: usize) {
        let (Access { space, bytes, .. }, done) = (visit.access, visit.participle());
        let occurrence = Occurrence::error(FindingKind::Misaligned, visit.step.location, lane);
        self.log.report(occurrence, |_, finding| {
            let path = self.memories.path(space, visit.address(lane));
            finding.message =
                format!("`{}` is {done}, but is not at a multiple of {bytes} bytes", path.text);
            finding.remedy = "align the address".into();
            (finding.variable, finding.index) = (Some(path.text), path.index);
        });
    }
}
