//! The order that passes through atomics.
//!
//! Each release is a node in a graph, whose parents are the releases that it carries along. What
//! a lane knows is a node too, so that passing it on takes constant time. The graph is searched
//! only when an access asks, and only as far back as that.

use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Index, IndexVec, index_type};

use super::record::Record;
use crate::mask::Mask;

index_type! { struct NodeId; }

/// Past this many, any order that atomics could give is assumed.
const MOST_NODES: usize = 1 << 21;

/// The times before which a lane releases its own accesses, and those of others that it could see.
#[derive(Clone, Copy)]
pub struct Release {
    /// When its workgroup began.
    pub start: u64,
    pub lane: usize,
    pub own: u64,
    pub subgroup: u64,
    pub workgroup: u64,
}

struct Node {
    /// No parent is later.
    time: u64,
    release: Option<Release>,
    parents: [Option<NodeId>; 2],
}

#[derive(Default)]
struct Graph(IndexVec<NodeId, Node>);

/// A search of what lies behind some nodes, as far as it has got.
#[derive(Default)]
struct Search {
    frontier: BinaryHeap<(u64, NodeId)>,
    visited: FxHashSet<NodeId>,
    /// Releases, by the start of their workgroups.
    found: BTreeSet<(u64, NodeId)>,
}

/// Each list has an entry for each lane, and a last one for all of them.
pub struct Handovers {
    graph: Graph,
    /// What reading each place hands over.
    places: FxHashMap<u64, NodeId>,
    /// What has been read, and waits for a fence that acquires.
    seen: Vec<Option<NodeId>>,
    known: Vec<Option<NodeId>>,
    searches: FxHashMap<usize, Search>,
}

impl Graph {
    fn is_full(&self) -> bool {
        self.0.len() >= MOST_NODES
    }

    fn join(&mut self, a: Option<NodeId>, b: Option<NodeId>) -> Option<NodeId> {
        let (older, newer) = (a.min(b), a.max(b));
        match newer {
            Some(id)
                if older.is_some()
                    && older != newer
                    && !self.0[id].parents.contains(&older)
                    && !self.is_full() =>
            {
                let time = [a, b].iter().flatten().fold(0, |time, &it| self.0[it].time.max(time));
                Some(self.0.push(Node { time, release: None, parents: [a, b] }))
            }
            _ => newer,
        }
    }
}

impl Handovers {
    pub fn new(width: usize) -> Self {
        let nothing = vec![None; width + 1];
        Self {
            graph: Graph::default(),
            places: FxHashMap::default(),
            seen: nothing.clone(),
            known: nothing,
            searches: FxHashMap::default(),
        }
    }

    fn everyone(&self) -> usize {
        self.known.len() - 1
    }

    pub fn start_workgroup(&mut self, keeps_releases: bool) {
        if !self.graph.0.is_empty() {
            let Self { graph, places, .. } = std::mem::replace(self, Self::new(self.everyone()));
            if keeps_releases {
                (self.graph, self.places) = (graph, places);
            }
        }
    }

    pub fn knows_any(&self, lane: usize) -> bool {
        self.known[lane].or(self.known[self.everyone()]).is_some()
    }

    pub fn atomic(
        &mut self,
        place: u64,
        lane: usize,
        time: u64,
        [reads, writes]: [bool; 2],
        release: Option<Release>,
    ) {
        let previous = self.places.get(&place).copied().filter(|_| reads);
        self.seen[lane] = self.graph.join(self.seen[lane], previous);
        if writes && release.is_some() && !self.graph.is_full() {
            let known = self.graph.join(self.known[lane], self.known[self.everyone()]);
            self.places.insert(
                place,
                self.graph.0.push(Node { time, release, parents: [previous, known] }),
            );
        } else if !reads {
            self.places.remove(&place);
        }
    }

    pub fn acquire(&mut self, lanes: &Mask) {
        if !self.graph.0.is_empty() {
            for holder in lanes.lanes().chain([self.everyone()]) {
                self.known[holder] = self.graph.join(self.known[holder], self.seen[holder].take());
            }
        }
    }

    /// At a barrier of the workgroup, what one lane has becomes everyone's.
    pub fn share(&mut self) {
        if self.graph.0.is_empty() {
            return;
        }
        for list in [&mut self.seen, &mut self.known] {
            let all = list.iter_mut().rev().fold(None, |all, own| self.graph.join(all, own.take()));
            *list.last_mut().expect("everyone has an entry") = all;
        }
    }

    /// Whether `lane` has acquired a release of the earlier access.
    pub fn covers(
        &mut self,
        lane: usize,
        earlier: Record,
        is_atomic: bool,
        subgroup_size: usize,
    ) -> bool {
        let (time, nodes) = (earlier.time(), &self.graph.0);
        let is_covered_by = |node: &Node| {
            node.release.is_some_and(|release| match release.lane ^ earlier.lane() {
                // An atomic is handed over along with what its fence released.
                0 => time < release.own || is_atomic && time <= node.time,
                apart if apart < subgroup_size => time < release.subgroup.max(release.workgroup),
                _ => time < release.workgroup,
            })
        };
        [self.everyone(), lane].into_iter().any(|holder| {
            let Some(root) = self.known[holder] else { return false };
            let search = self.searches.entry(holder).or_default();
            search.reach_back(nodes, root, time);
            let mut releases = search.found.range(..(time + 1, NodeId::new(0))).rev().peekable();
            let start = releases.peek().map(|&&(start, _)| start);
            self.graph.is_full()
                || releases
                    .take_while(|(it, _)| Some(*it) == start)
                    .any(|&(_, id)| is_covered_by(&nodes[id]))
        })
    }
}

impl Search {
    fn reach_back(&mut self, nodes: &IndexVec<NodeId, Node>, root: NodeId, time: u64) {
        let mut next = [Some(root), None];
        loop {
            let new = next.into_iter().flatten().filter(|&id| self.visited.insert(id));
            self.frontier.extend(new.map(|id| (nodes[id].time, id)));
            let Some(&(_, id)) = self.frontier.peek().filter(|(latest, _)| *latest >= time) else {
                return;
            };
            self.frontier.pop();
            self.found.extend(nodes[id].release.map(|release| (release.start, id)));
            next = nodes[id].parents;
        }
    }
}
