//! Puts an access to the race detector, and words what that finds.

use spirula_runtime::{FindingKind, Severity};

use super::access::Visit;
use super::log::Occurrence;
use super::memories::{Home, Region};
use super::race::{Accesses, Conflict, Disorder};
use super::watcher::{Stop, Watcher};
use crate::lanes::Bits;
use crate::mask::Mask;
use crate::plan::notes::{Class, Level, Site};
use crate::pointer::{self, Space};

impl Watcher<'_> {
    pub fn race(&mut self, visit: Visit, region: Region, lanes: &Mask) {
        self.note_touches(visit, region, lanes);
        let history = match region.home {
            Home::Apart => None,
            Home::Workgroup => Some(&self.shared_history),
            Home::Allocation(number) => self.memories.history(number),
        };
        let (Some(history), Some(site)) = (history, visit.note.site) else { return };
        // Of lanes that all read one place, the first and the last stand for the others.
        let is_broadcast =
            matches!(visit.machine.registers[visit.access.pointer].bits(), Bits::Uniform(_));
        let span = lanes.span();
        let ends = (is_broadcast && span.len() > 2 && !self.plan.notes.sites[site].writes)
            .then(|| Mask::from_iter([span.start, span.end - 1]));
        let mut conflicts = Vec::new();
        let accesses = Accesses {
            history,
            site,
            lanes: ends.as_ref().unwrap_or(lanes),
            offsets: &self.offsets,
            bytes: visit.access.bytes,
        };
        self.order.access(accesses, &mut conflicts);
        conflicts
            .into_iter()
            .for_each(|conflict| self.report_race(visit, &self.plan.notes.sites[site], conflict));
    }

    /// Whether a store writes what the earlier one did.
    fn rewrites(&self, visit: Visit, Conflict { lane, earlier, .. }: &Conflict) -> bool {
        let (Visit { machine, access, .. }, Some(value)) = (visit, visit.value) else {
            return false;
        };
        let (other, address) = (earlier.lane(), visit.address(*lane));
        let is_of_this_step = Some(earlier.site()) == visit.note.site
            && self.order.is_now(*earlier)
            && machine.active.contains(other)
            && visit.address(other) == address;
        let memories = if access.space == Space::Physical {
            machine.launch.allocations
        } else {
            &machine.shared
        };
        let (number, offset) = pointer::split(address);
        let theirs = if is_of_this_step {
            visit.bits(value, other)
        } else {
            memories[number].load(offset, access.bytes)
        };
        theirs == visit.bits(value, *lane)
    }

    #[cold]
    fn report_race(&mut self, visit: Visit, site: &Site, conflict: Conflict) {
        let (Conflict { lane, earlier, disorder }, other) =
            (conflict, &self.plan.notes.sites[conflict.earlier.site()]);
        let group = match &self.starts {
            _ if self.order.is_of_this_workgroup(earlier) => self.log.group,
            Some(starts) => starts.partition_point(|&start| start <= earlier.time()) as u64 - 1,
            None => return self.stop = Some(Stop::NeedsOrder),
        };
        let is_waited_for = matches!(disorder, Disorder::OnlyExecution | Disorder::Incoherent);
        let harmless = match other.writes {
            true => self.rewrites(visit, &conflict).then_some("both write the same value"),
            false => {
                is_waited_for.then_some("the read has finished, but no barrier orders this memory")
            }
        };
        let severity = if harmless.is_some() { Severity::Warning } else { Severity::Error };
        let occurrence =
            Occurrence { kind: FindingKind::Race, severity, location: site.location, lane };
        self.log.report(occurrence, |log, finding| {
            let path = self.memories.path(visit.access.space, visit.address(lane));
            let (access, did) = if other.writes { ("write", "wrote") } else { ("read", "read") };
            let whose = match (group == log.group, site.cooperation.or(other.cooperation)) {
                (false, _) => "another workgroup's",
                (true, Some(_)) => "what may be another invocation's",
                (true, None) => "another invocation's",
            };
            finding.message = format!(
                "`{}` is {} in a race with {whose} {access}",
                path.text,
                visit.participle()
            );
            finding.notes.extend(harmless.map(str::to_owned));
            let who = match other.cooperation {
                Some(_) => format!("the matrix of {}", log.invocation(group, earlier.lane())),
                None => log.invocation(group, earlier.lane()).to_string(),
            };
            finding.related.extend(log.related(format!("{who} {did} it here"), other.location));
            finding.remedy = remedy(disorder, site, other, self.plan.notes.has_vulkan_model).into();
            (finding.variable, finding.index) = (Some(path.text), path.index);
        });
    }
}

fn remedy(disorder: Disorder, site: &Site, other: &Site, has_vulkan_model: bool) -> &'static str {
    let is_one_store = site.location == other.location;
    match (disorder, site.class) {
        (Disorder::Concurrent(_), _) if is_one_store => {
            "give each invocation a place of its own, let only one write, or use an atomic"
        }
        (Disorder::Concurrent(Level::Device), _) => {
            "use two dispatches, or atomics that release and acquire, with barriers for the other invocations"
        }
        (Disorder::Concurrent(_), Class::Workgroup) => "put barrier() between the two",
        (Disorder::OnlyExecution, Class::Workgroup) => {
            "put a barrier between the two that releases and acquires shared memory for both, such as barrier()"
        }
        (Disorder::Concurrent(_) | Disorder::OnlyExecution, Class::Buffer) if has_vulkan_model => {
            "put a controlBarrier between the two with gl_StorageSemanticsBuffer and gl_SemanticsAcquireRelease"
        }
        (Disorder::Concurrent(_) | Disorder::OnlyExecution, Class::Buffer) => {
            "put memoryBarrierBuffer() and barrier() between the two: barrier() alone orders only shared memory"
        }
        (Disorder::Incoherent, _) => {
            "declare the memory coherent, at a scope that holds both invocations"
        }
        (Disorder::NarrowAtomic, _) => "give both atomics a scope that holds both invocations",
    }
}
