//! Follows taints through the registers, and reports them where they are used.

use spirula_runtime::{FindingKind, Severity};

use super::log::Occurrence;
use super::taint::{Flow, Taint, is_finite};
use super::watcher::Watcher;
use crate::lanes::Bits;
use crate::lanewise::Lanewise;
use crate::machine::{Machine, Registers, combine};
use crate::mask::Mask;
use crate::plan::notes::{Bound, Cause, Level, Note, OriginId};
use crate::plan::{Exchange, Register, Step};
use crate::pointer::{self, OUTSIDE};

/// What a value is used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Output,
    Address,
    Branch,
}

pub fn taint_of(taints: &Registers, register: Register, lane: usize) -> Taint {
    Taint(taints[register].bits().lane(lane))
}

impl Watcher<'_> {
    #[inline(always)]
    pub fn is_clean(&self, register: Register) -> bool {
        matches!(self.taints[register].bits(), Bits::Uniform(0))
    }

    /// Gives each active lane of a register its taint.
    #[inline]
    pub fn taint(
        &mut self,
        result: Register,
        active: &Mask,
        mut taint: impl FnMut(&Registers, usize) -> Taint,
    ) {
        self.taints.generate(result, active, |taints, lane| taint(taints, lane).0);
        if let Some(common) = self.taints[result].bits().common(active) {
            self.taints[result].fill(common);
        }
    }

    /// Notes that an origin is tainting values.
    pub fn arises(&mut self, origin: OriginId) {
        self.origin_calls.entry(origin).or_default().clone_from(&self.log.calls);
    }

    #[inline(always)]
    pub fn compute(
        &mut self,
        machine: &Machine,
        step: &Step,
        function: &dyn Lanewise,
        operands: [Register; 3],
        result: Register,
    ) {
        let (registers, active) = (&machine.registers, &machine.active);
        let note = step.note.as_deref().expect("each computation has a note");
        let can_taint = match *note {
            Note::UndefinedIf { .. } => registers[operands[1]].bits().any(active, |bits| bits != 0),
            Note::Index { bound: Some((Bound::Count(count), _)), index } => {
                let end = count.min((index.mask() >> 1) + 1);
                registers[operands[1]].bits().any(active, |bits| bits >= end)
            }
            Note::Index { bound: Some((Bound::Runtime, _)), .. } => {
                registers[result].bits().any(active, |bits| bits & OUTSIDE != 0)
            }
            Note::Index { bound: Some((bound, _)), index } => active.lanes().any(|lane| {
                let [_, at, anchor] = operands.map(|it| registers[it].bits().lane(lane));
                is_outside(bound, index.signed(at), anchor, registers[result].bits().lane(lane))
            }),
            _ => false,
        };
        match can_taint || !operands.iter().all(|&it| self.is_clean(it)) {
            true => self.compute_each(machine, note, function, operands, result),
            false => self.taints[result].fill(0),
        }
    }

    #[inline(never)]
    fn compute_each(
        &mut self,
        machine: &Machine,
        note: &Note,
        function: &dyn Lanewise,
        given: [Register; 3],
        result: Register,
    ) {
        if let Note::UndefinedIf { origin, .. } = *note {
            self.arises(origin);
        }
        self.taint(result, &machine.active, |taints, lane| {
            let taints = given.map(|it| taint_of(taints, it, lane));
            let bits = |register| machine.registers[register].bits().lane(lane);
            match *note {
                Note::Operation { .. } if taints == [Taint::CLEAN; 3] => Taint::CLEAN,
                Note::Operation { op, formats } => Flow {
                    op,
                    formats,
                    function,
                    operands: given.map(bits),
                    taints,
                    result: bits(result),
                }
                .taint(),
                // What is wrong with the operands is the better explanation.
                Note::UndefinedIf { origin, scalar }
                    if bits(given[1]) != 0 && !taints[1].is_doubtful() =>
                {
                    Taint::whole(origin).with_doubts(u64::MAX, scalar.bits())
                }
                Note::Index { .. } if taints[0] != Taint::CLEAN => taints[0],
                Note::Index { .. } if taints[1].is_doubtful() => {
                    taints[1].with_doubts(u64::MAX, 64)
                }
                Note::Index { index, bound: Some((bound, origin)) } => {
                    let index = index.signed(bits(given[1]));
                    let is_outside = is_outside(bound, index, bits(given[2]), bits(result));
                    if is_outside { Taint::outside(origin, index) } else { Taint::CLEAN }
                }
                _ => taints[0],
            }
        });
    }

    pub fn exchange(
        &mut self,
        machine: &Machine,
        step: &Step,
        exchange: &Exchange,
        value: Register,
        result: Register,
    ) {
        let Some(&Note::Exchange { scalar, origin }) = step.note.as_deref() else { unreachable!() };
        let (registers, active, size) =
            (&machine.registers, &machine.active, self.plan.subgroup_size);
        self.order.meet(Level::Subgroup, active);
        let bits = |register, lane| registers[register].bits().lane(lane);
        let source_of = |lane: usize, source: u64| {
            Some((lane & !(size - 1)) + source as usize % size)
                .filter(|&it| source < size as u64 && active.contains(it))
        };
        let can_taint = match *exchange {
            Exchange::Shuffle(source) if active.is_full(self.plan.width.next_multiple_of(size)) => {
                !self.is_clean(source)
                    || registers[source].bits().any(active, |it| it >= size as u64)
            }
            Exchange::Shuffle(_) => true,
            _ => {
                origin.is_some()
                    && registers[result].bits().any(active, |it| !is_finite(scalar, it))
            }
        };
        if !can_taint && self.is_clean(value) {
            return self.taints[result].fill(0);
        }
        origin.into_iter().for_each(|origin| self.arises(origin));
        let mut given = vec![0; self.plan.width.next_multiple_of(size)];
        self.taints[value].bits().copy_to(&mut given, active);
        match *exchange {
            Exchange::Shuffle(source) => self.taint(result, active, |taints, lane| {
                let taint =
                    match (taint_of(taints, source, lane), source_of(lane, bits(source, lane))) {
                        (of_source, _) if of_source.is_doubtful() => of_source,
                        (_, Some(from)) => return Taint(given[from]),
                        (_, None) => origin.map_or(Taint::CLEAN, Taint::whole),
                    };
                taint.with_doubts(u64::MAX, scalar.bits())
            }),
            Exchange::Ballot(word) => self.taint(result, active, |_, lane| {
                let votes =
                    given[lane & !(size - 1)..][..size].chunks(32).nth(word).unwrap_or_default();
                let doubts = votes
                    .iter()
                    .rev()
                    .fold(0, |bits, &vote| bits << 1 | u64::from(Taint(vote).is_doubtful()));
                Taint(votes.iter().copied().fold(0, u64::max)).with_doubts(doubts, 32)
            }),
            Exchange::Combine { order, .. } => {
                let mut had_infinity = vec![0; given.len()];
                active.for_each(|lane| {
                    had_infinity[lane] = u64::from(!is_finite(scalar, bits(value, lane)))
                });
                for lanes in given.chunks_mut(size).chain(had_infinity.chunks_mut(size)) {
                    combine(lanes, order, 0, u64::max);
                }
                self.taint(result, active, |_, lane| {
                    Taint(given[lane]).of_sum(
                        scalar,
                        bits(result, lane),
                        origin.filter(|_| had_infinity[lane] == 0),
                    )
                });
            }
        }
    }

    #[inline(always)]
    pub fn branch(&mut self, machine: &Machine, step: &Step, selector: Register) {
        if !self.is_clean(selector) {
            machine.active.for_each(|lane| {
                self.used(step, lane, taint_of(&self.taints, selector, lane), Use::Branch)
            });
        }
    }

    /// Reports a use of a value, if that is tainted.
    pub fn used(&mut self, step: &Step, lane: usize, taint: Taint, usage: Use) {
        let Some(id) = taint.origin() else { return };
        let (origin, calls) = (&self.plan.notes.origins[id], self.origin_calls.get(&id));
        let reaches = match usage {
            Use::Output => "is written to a buffer",
            Use::Address => "is used in an address",
            Use::Branch => "decides a branch",
        };
        let (kind, severity, message, remedy) = match &origin.cause {
            Cause::Unset(name) => {
                let occurrence = Occurrence::error(FindingKind::Uninitialized, step.location, lane);
                return self.log.report(occurrence, |log, finding| {
                    finding.message = format!("a value that was never set {reaches}");
                    finding.variable =
                        name.strip_prefix('`').map(|it| it.trim_end_matches('`').to_owned());
                    let what = if finding.variable.is_some() { name } else { "it" };
                    finding.remedy = format!(
                        "give {what} a value first, on every path and in every element that is used"
                    );
                    finding
                        .related
                        .extend(log.related(format!("it comes from {name}"), origin.location));
                });
            }
            Cause::Undefined(rule) => {
                (FindingKind::Undefined, Severity::Error, &rule.message, rule.remedy)
            }
            Cause::NonFinite(message) if usage == Use::Output => (
                FindingKind::NonFinite,
                Severity::Warning,
                message,
                "keep the operands in range, or compute in a wider type",
            ),
            Cause::NonFinite(_) | Cause::Outside { .. } => return,
        };
        self.log.report(
            Occurrence { kind, severity, location: origin.location, lane },
            |log, finding| {
                (finding.message, finding.remedy) = (message.clone(), remedy.into());
                finding.calls = calls.map_or(Vec::new(), |calls| log.chain(calls));
                finding
                    .related
                    .extend(log.related(format!("the result {reaches} here"), step.location));
            },
        );
    }
}

#[inline(always)]
fn is_outside(bound: Bound, index: i64, anchor: u64, result: u64) -> bool {
    match bound {
        Bound::Count(count) => index as u64 >= count,
        Bound::Runtime => pointer::split(result).1 == OUTSIDE,
        Bound::Descriptors => result == 0,
        Bound::Bytes(most) => result.wrapping_sub(anchor) > most,
    }
}
