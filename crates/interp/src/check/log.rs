//! Keeps one finding for each kind and line, with the circumstances of its first occurrence.

use std::collections::hash_map;

use rustc_hash::FxHashMap;
use spirula_base::{Location, Place};
use spirula_ir::{FunctionId, Program};
use spirula_runtime::{Dispatch, Finding, FindingKind, Invocation, Severity};

/// The calls that are under way, outermost first.
pub type Calls = Vec<(FunctionId, Location)>;

pub struct Log<'a> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    pub group: u64,
    pub calls: Calls,
    entries: FxHashMap<(FindingKind, Severity, Location), Entry>,
}

pub struct Entry {
    pub group: u64,
    /// Its rank among those of its thread.
    rank: usize,
    finding: Finding,
}

/// What tells one finding from another, and who met it.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub kind: FindingKind,
    pub severity: Severity,
    pub location: Location,
    pub lane: usize,
}

impl Occurrence {
    pub fn error(kind: FindingKind, location: Location, lane: usize) -> Self {
        Self { kind, severity: Severity::Error, location, lane }
    }
}

impl<'a> Log<'a> {
    pub fn new(program: &'a Program, dispatch: &'a Dispatch<'a>) -> Self {
        Self { program, dispatch, group: 0, calls: Vec::new(), entries: FxHashMap::default() }
    }

    /// Counts an occurrence. If it is the first, `describe` fills in the rest of its finding.
    pub fn report(&mut self, it: Occurrence, describe: impl FnOnce(&Self, &mut Finding)) {
        let key = (it.kind, it.severity, Location { column: 0, ..it.location });
        if let hash_map::Entry::Occupied(mut entry) = self.entries.entry(key) {
            entry.get_mut().finding.count += 1;
            // A thread's workgroups come in no order.
            if entry.get().group <= self.group {
                return;
            }
        }
        let mut finding = Finding {
            severity: it.severity,
            place: self.place(it.location),
            count: self.entries.get(&key).map_or(1, |entry| entry.finding.count),
            invocation: Some(self.invocation(self.group, it.lane)),
            calls: self.chain(&self.calls),
            ..Finding::new(it.kind, "", "")
        };
        describe(self, &mut finding);
        self.entries.insert(key, Entry { group: self.group, rank: self.entries.len(), finding });
    }

    pub fn place(&self, location: Location) -> Option<Place> {
        location.place(&self.program.module.context.sources)
    }

    pub fn related(&self, part: impl ToString, location: Location) -> Option<(String, Place)> {
        Some((part.to_string(), self.place(location)?))
    }

    fn function_name(&self, function: FunctionId) -> String {
        let name = self.program.module.functions[function].name.as_deref();
        // glslang appends the types of the parameters.
        name.and_then(|name| name.split('(').next()).unwrap_or("(unnamed)").to_owned()
    }

    /// The first call is that of the entry point.
    pub fn chain(&self, calls: &[(FunctionId, Location)]) -> Vec<(String, Place)> {
        let calls = calls.iter().skip(1).rev();
        calls
            .filter_map(|&(function, location)| {
                self.related(self.function_name(function), location)
            })
            .collect()
    }

    pub fn invocation(&self, group: u64, lane: usize) -> Invocation {
        let (local_index, [x, y, _]) = (lane as u32, self.program.workgroup_size);
        Invocation {
            workgroup: self.dispatch.group_id(group),
            local_id: [local_index % x, local_index / x % y, local_index / x / y],
            local_index,
            subgroup: local_index / self.program.subgroup_size,
        }
    }

    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.entries.into_values()
    }
}

/// Adds entries to the findings so far. An error takes the place of a warning at its line.
pub fn collect(mut entries: Vec<Entry>, findings: &mut Vec<Finding>) {
    entries.sort_by_key(|entry| (entry.group, entry.rank));
    let key = |it: &Finding| {
        (it.kind, it.place.as_ref().map(|at| (at.file.clone(), at.line, at.instruction)))
    };
    let mut positions: FxHashMap<_, _> = findings.iter().map(key).zip(0..).collect();
    for Entry { finding, .. } in entries {
        let position = *positions.entry(key(&finding)).or_insert(findings.len());
        match findings.get_mut(position) {
            Some(known) if known.severity == finding.severity => known.count += finding.count,
            Some(known) if known.severity < finding.severity => *known = finding,
            Some(_) => {}
            None => findings.push(finding),
        }
    }
}
