//! Holds the active lanes to the rules of barriers and marks.

use spirula_base::FloatFormat;
use spirula_ir::Scalar;
use spirula_ir::marks::{Fault, Rule};
use spirula_runtime::FindingKind;

use super::log::Occurrence;
use super::taint::Taint;
use super::values::taint_of;
use super::watcher::Watcher;
use crate::lanes::Bits;
use crate::machine::Machine;
use crate::mask::Mask;
use crate::plan::notes::{Fence, Float, Level, OriginId, Probe};
use crate::plan::{Register, Step};

impl Watcher<'_> {
    /// A barrier of a subgroup waits only for the lanes that are active.
    pub fn barrier(&mut self, active: &Mask, step: &Step, execution: Option<Level>, fence: Fence) {
        let width = self.plan.width;
        if execution != Some(Level::Workgroup) || active.is_full(width) {
            return self.order.barrier(execution, fence, active);
        }
        let occurrence =
            Occurrence::error(FindingKind::DivergentBarrier, step.location, active.span().start);
        self.log.report(occurrence, |_, finding| {
            finding.message = format!(
                "only {} of the workgroup's {width} invocations reach this barrier",
                active.lanes().count()
            );
            finding.notes.extend(absentee(active, 0..width));
            finding.remedy = "let all of them reach it, and guard only the work around it".into();
        });
        // Races that only follow from this would hide it.
        self.order.barrier(execution, fence, &Mask::full(width));
    }

    #[inline(always)]
    pub fn probe(&mut self, machine: &Machine, step: &Step, probe: &Probe) {
        let (registers, active) = (&machine.registers, &machine.active);
        match *probe {
            Probe::Computed { origin, result: (register, format), ref sources } => {
                if has_non_finite(format, registers[register].bits(), active) {
                    self.blame_non_finite(machine, origin, (register, format), sources);
                } else if !self.is_clean(register) {
                    self.retaint(register, active, |_, _| Taint::CLEAN);
                }
            }
            Probe::Demand { fault, ref rule, holds, shown } => {
                if registers[holds].bits().any(active, |bits| bits == 0) {
                    self.break_rule(machine, step, (fault, rule), holds, shown);
                }
            }
            Probe::Uniform { lanes, ref rule, ref values } => {
                values
                    .iter()
                    .for_each(|&value| self.demand_uniform(machine, step, rule, lanes, value));
            }
            Probe::Whole { lanes, ref rule } => self.demand_whole(active, step, rule, lanes),
            Probe::Show { .. } => {}
        }
    }

    /// Replaces the taint in each lane where that is not of doubtful bits.
    fn retaint(
        &mut self,
        register: Register,
        active: &Mask,
        taint: impl Fn(&Self, usize) -> Taint,
    ) {
        let mut each = vec![0; self.plan.width];
        active.for_each(|lane| {
            let own = taint_of(&self.taints, register, lane);
            each[lane] = if own.is_doubtful() { own } else { taint(self, lane) }.0;
        });
        self.taints[register].merge(Bits::Varying(&each), active, self.plan.width);
    }

    #[cold]
    fn blame_non_finite(
        &mut self,
        machine: &Machine,
        origin: OriginId,
        result: Float,
        sources: &[Float],
    ) {
        self.arises(origin);
        self.retaint(result.0, &machine.active, |this, lane| {
            let value = |(register, format): Float| {
                format.decode(machine.registers[register].bits().lane(lane))
            };
            let wild = || sources.iter().copied().filter(|&it| !value(it).is_finite());
            let inherited = wild()
                .map(|(register, _)| taint_of(&this.taints, register, lane))
                .filter(|it| !it.is_doubtful())
                .max();
            match inherited {
                _ if value(result).is_finite() => Taint::CLEAN,
                // An infinity that was meant may still be turned into a NaN that was not.
                Some(Taint::CLEAN)
                    if value(result).is_nan() && !wild().any(|it| value(it).is_nan()) =>
                {
                    Taint::non_finite(origin)
                }
                Some(taint) => taint,
                None => Taint::non_finite(origin),
            }
        });
    }

    #[cold]
    fn break_rule(
        &mut self,
        machine: &Machine,
        step: &Step,
        (fault, rule): (Fault, &Rule),
        holds: Register,
        (shown, scalar): (Register, Scalar),
    ) {
        let kind = match fault {
            Fault::OutOfBounds => FindingKind::OutOfBounds,
            Fault::Misaligned => FindingKind::Misaligned,
            Fault::Undefined => FindingKind::Undefined,
        };
        let bits = |register, lane| machine.registers[register].bits().lane(lane);
        for lane in machine.active.lanes().filter(|&lane| bits(holds, lane) == 0) {
            self.log.report(Occurrence::error(kind, step.location, lane), |_, finding| {
                let number = scalar.signed(bits(shown, lane));
                finding.message = rule.message.replace("{}", &number.to_string());
                finding.index = (fault == Fault::OutOfBounds).then_some(number);
                finding.remedy = rule.remedy.into();
            });
        }
    }

    fn demand_uniform(
        &mut self,
        machine: &Machine,
        step: &Step,
        rule: &Rule,
        lanes: usize,
        value: Register,
    ) {
        let Bits::Varying(each) = machine.registers[value].bits() else { return };
        let (mut first, mut end) = (0, 0);
        for lane in machine.active.lanes() {
            if lane >= end {
                (first, end) = (lane, (lane + 1).next_multiple_of(lanes));
            } else if each[lane] != each[first] {
                self.log.report(
                    Occurrence::error(FindingKind::NonUniform, step.location, lane),
                    |log, finding| {
                        (finding.message, finding.remedy) =
                            (rule.message.clone(), rule.remedy.into());
                        finding
                            .notes
                            .push(format!("{} gives another", log.invocation(log.group, first)));
                    },
                );
            }
        }
    }

    fn demand_whole(&mut self, active: &Mask, step: &Step, rule: &Rule, lanes: usize) {
        let is_split = |edge: usize| !edge.is_multiple_of(lanes);
        if let Some(run) = active.runs().find(|run| is_split(run.start) || is_split(run.end)) {
            let lane = if is_split(run.start) { run.start } else { run.end - 1 };
            self.log.report(
                Occurrence::error(FindingKind::NonUniform, step.location, lane),
                |_, finding| {
                    (finding.message, finding.remedy) = (rule.message.clone(), rule.remedy.into());
                    let first = lane - lane % lanes;
                    finding.notes.extend(absentee(active, first..first + lanes));
                },
            );
        }
        let level =
            if lanes > self.plan.subgroup_size { Level::Workgroup } else { Level::Subgroup };
        self.order.meet(level, active);
    }
}

fn absentee(active: &Mask, mut among: std::ops::Range<usize>) -> Option<String> {
    among
        .find(|&lane| !active.contains(lane))
        .map(|lane| format!("the first that is missing has local index {lane}"))
}

#[inline(always)]
pub fn has_non_finite(format: FloatFormat, values: Bits, active: &Mask) -> bool {
    const EXPONENT: u32 = f32::INFINITY.to_bits();
    match format {
        FloatFormat::F32 => values.any(active, |bits| bits as u32 & EXPONENT == EXPONENT),
        FloatFormat::F16 => values.any(active, |bits| bits & 0x7C00 == 0x7C00),
        _ => values.any(active, |bits| !format.decode(bits).is_finite()),
    }
}
