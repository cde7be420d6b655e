//! Structured control flow.
//!
//! The specification defines constructs by dominance in a graph that also has an edge from each
//! header to its merge block and continue target. One walk down that dominator tree gives each block
//! its innermost construct, and a branch is then judged from the constructs at its two ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dominators::{Dominators, Edges};
use super::flow::Graph;
use super::{At, Check};
use crate::{Instruction, Opcode};

#[derive(Clone, Copy)]
struct Header<'a> {
    instruction: Instruction<'a>,
    merge: u32,
    continue_target: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    Selection,
    Switch,
    /// With its first block.
    Case(u32),
    Loop,
    Continue,
}

#[derive(Clone, Copy)]
struct Construct {
    kind: Kind,
    header: u32,
    /// The headers of the loop, and of the switch within it, that a block may break out of.
    in_loop: Option<u32>,
    in_switch: Option<u32>,
    in_continue: bool,
    depth: u32,
}

struct Structure<'a> {
    graph: &'a Graph<'a>,
    headers: Vec<Option<Header<'a>>>,
    tree: Dominators,
    successors: Edges,
    constructs: Vec<Construct>,
    /// The construct that each block is reached in, and the one that its branches start from.
    /// They differ for a header.
    outer: Vec<usize>,
    inner: Vec<usize>,
    has_back_edge: Vec<bool>,
    /// The case that each case falls into.
    falls_to: FxHashMap<u32, u32>,
}

pub(super) fn check(graph: &Graph<'_>) -> Check {
    let count = graph.blocks.len();
    let mut is_merge = vec![false; count];
    let headers = (0..count as u32).map(|block| header(graph, block, &mut is_merge));
    let headers: Vec<_> = headers.collect::<Check<_>>()?;
    if !graph.cx.is_shader || graph.edges.is_empty() {
        return Ok(());
    }
    let mut edges = graph.edges.clone();
    for (block, header) in (0..).zip(&headers) {
        let targets = header.iter().flat_map(|it| [Some(it.merge), it.continue_target]).flatten();
        edges.extend(targets.filter(|&target| target != block).map(|target| (block, target)));
    }
    let (in_loop, in_switch, in_continue) = (None, None, false);
    let whole =
        Construct { kind: Kind::Function, header: 0, in_loop, in_switch, in_continue, depth: 0 };
    let mut structure = Structure {
        graph,
        headers,
        tree: Dominators::new(count, &edges),
        successors: Edges::new(count, graph.edges.iter().copied()),
        constructs: vec![whole],
        outer: vec![0; count],
        inner: vec![0; count],
        has_back_edge: vec![false; count],
        falls_to: FxHashMap::default(),
    };
    let order = std::mem::take(&mut structure.tree.order);
    let cases: FxHashSet<_> = graph.edges.iter().filter(|it| structure.is_switch(it.0)).collect();
    order.iter().try_for_each(|&block| structure.place(block, &cases))?;
    order
        .iter()
        .try_for_each(|&block| structure.check_branches(block).at(graph.terminator(block)))?;
    order.iter().try_for_each(|&block| structure.check_header(block))
}

fn header<'a>(graph: &Graph<'a>, block: u32, is_merge: &mut [bool]) -> Check<Option<Header<'a>>> {
    let instruction = graph.cx.module.instruction(graph.terminator(block).index() - 1);
    if !is!(instruction.opcode(), Opcode: SelectionMerge | LoopMerge) {
        return Ok(None);
    }
    let mut read = || {
        let words = instruction.operand_words();
        let merge = graph.block(words[0])?;
        let is_loop = instruction.opcode() == Opcode::LoopMerge;
        let continue_target = is_loop.then(|| graph.block(words[1])).transpose()?;
        ensure!(merge != block, "a header cannot be its own merge block");
        ensure!(Some(merge) != continue_target, "the merge block and continue target must differ");
        let is_taken = std::mem::replace(&mut is_merge[merge as usize], true);
        ensure!(!is_taken, "{} is the merge block of another header", graph.name(merge));
        Ok(Some(Header { instruction, merge, continue_target }))
    };
    read().at(instruction)
}

impl<'a> Structure<'a> {
    fn header(&self, block: u32) -> Option<Header<'a>> {
        self.headers[block as usize]
    }

    fn is_switch(&self, block: u32) -> bool {
        self.graph.terminator(block).opcode() == Opcode::Switch
    }

    fn add(&mut self, construct: Construct) -> usize {
        self.constructs.push(construct);
        self.constructs.len() - 1
    }

    /// Finds the constructs of a block whose dominators have theirs.
    fn place(&mut self, block: u32, cases: &FxHashSet<&(u32, u32)>) -> Check {
        let mut outer = 0;
        if let Some(above) = self.tree.parent(block) {
            let inside = self.constructs[self.inner[above as usize]];
            outer = match self.header(above) {
                Some(header) if header.merge == block => self.outer[above as usize],
                Some(header) if header.continue_target == Some(block) => {
                    self.add(Construct { kind: Kind::Continue, in_continue: true, ..inside })
                }
                Some(_) if cases.contains(&(above, block)) => {
                    self.add(Construct { kind: Kind::Case(block), ..inside })
                }
                _ => self.inner[above as usize],
            };
        }
        (self.outer[block as usize], self.inner[block as usize]) = (outer, outer);
        let Some(header) = self.header(block) else { return Ok(()) };
        let around = self.constructs[outer];
        let nested = Construct { header: block, depth: around.depth + 1, ..around };
        let limit = self.graph.cx.options.limits.control_flow_depth;
        if nested.depth > limit {
            return Err(
                fault!("control flow nests past the limit of {limit}").at(header.instruction)
            );
        }
        self.inner[block as usize] = self.add(match header.continue_target {
            Some(_) => {
                Construct { kind: Kind::Loop, in_loop: Some(block), in_switch: None, ..nested }
            }
            None if self.is_switch(block) => {
                Construct { kind: Kind::Switch, in_switch: Some(block), ..nested }
            }
            None => Construct { kind: Kind::Selection, ..nested },
        });
        let own =
            [(Some(header.merge), "merge block"), (header.continue_target, "continue target")];
        for (target, role) in own {
            if let Some(target) = target.filter(|&target| !self.tree.dominates(block, target)) {
                let [target, block] = [target, block].map(|block| self.graph.name(block));
                let fault = fault!("the {role} {target} can be reached without its header {block}");
                return Err(fault.at(header.instruction));
            }
        }
        Ok(())
    }

    fn check_branches(&mut self, block: u32) -> Check {
        let construct = self.constructs[self.inner[block as usize]];
        let targets = self.successors.of(block).to_vec();
        let is_dead_end = targets.is_empty() && construct.in_continue;
        ensure!(
            !is_dead_end,
            "every path from a continue target must lead to the loop's back edge"
        );
        let is_header = self.header(block).is_some();
        ensure!(is_header || !self.is_switch(block), "OpSwitch needs an OpSelectionMerge");
        let mut stays = None;
        for &target in &targets {
            if self.tree.is_back_edge(block, target) {
                self.check_back_edge(block, target, &targets)?;
            } else if !self.leaves(block, target, construct)? {
                let diverges = stays.replace(target).is_some_and(|other| other != target);
                let is_selection = matches!(construct.kind, Kind::Selection | Kind::Switch);
                let is_allowed = !diverges || is_header && is_selection;
                ensure!(
                    is_allowed,
                    "a branch that is no break or continue needs an OpSelectionMerge"
                );
            }
        }
        Ok(())
    }

    fn check_back_edge(&mut self, block: u32, target: u32, targets: &[u32]) -> Check {
        let name = || self.graph.name(target);
        let Some(Header { merge, continue_target: Some(continue_target), .. }) =
            self.header(target)
        else {
            return Err(fault!("this branches back to {}, which is no loop header", name()));
        };
        let construct = self.constructs[self.inner[block as usize]];
        let is_in_continue = construct.kind == Kind::Continue && construct.header == target;
        let is_last = is_in_continue || block == target && continue_target == target;
        ensure!(is_last, "only the end of its continue construct may branch back to {}", name());
        let only_leaves = targets.iter().all(|&other| other == target || other == merge);
        ensure!(only_leaves, "a block that branches back to {} may only leave that loop", name());
        let is_repeat = targets.iter().all(|&other| other == target) && targets.len() > 1;
        ensure!(!self.has_back_edge[target as usize] || is_repeat, "{} has two back edges", name());
        self.has_back_edge[target as usize] = true;
        Ok(())
    }

    /// Whether a forward branch is one of the ways out of `construct`. Fails if it is not, and
    /// does not stay in it either.
    fn leaves(&mut self, block: u32, target: u32, construct: Construct) -> Check<bool> {
        let merge_of = |header: Option<u32>| Some(self.header(header?)?.merge);
        let enclosing_loop = construct.in_loop.and_then(|header| self.header(header));
        let there = self.constructs[self.outer[target as usize]];
        let name = || self.graph.name(target);
        if let Some(Header { merge, continue_target, .. }) = enclosing_loop {
            let looping = construct.in_loop.unwrap_or(0);
            if target == merge {
                let is_continuing = continue_target
                    .is_some_and(|start| start != looping && self.tree.dominates(start, block));
                let is_last =
                    !self.is_switch(block) && self.successors.of(block).contains(&looping);
                ensure!(
                    !is_continuing || is_last,
                    "only a continue construct's last block may leave it"
                );
                return Ok(true);
            }
            if Some(target) == continue_target {
                return Ok(true);
            }
        }
        let own = (construct.kind != Kind::Function).then_some(construct.header);
        if [own, construct.in_switch].map(merge_of).contains(&Some(target)) {
            return Ok(true);
        }
        if self.outer[target as usize] == self.inner[block as usize] {
            let is_shared = construct.kind == Kind::Switch;
            ensure!(!is_shared, "{} is reached from several cases, and is no case itself", name());
            return Ok(false);
        }
        if there.kind == Kind::Case(target) && there.header == construct.header {
            let Kind::Case(case) = construct.kind else { return Ok(false) };
            let other = self.falls_to.insert(case, target).filter(|&other| other != target);
            ensure!(other.is_none(), "the case {} falls into two others", self.graph.name(case));
            return Ok(false);
        }
        let header = self.graph.name(construct.header);
        let fault = match construct.kind {
            Kind::Function => {
                fault!("this branches into a construct at {}, not at its header", name())
            }
            _ => fault!(
                "the branch to {} is no structured way out of the construct of {header}",
                name()
            ),
        };
        Err(fault)
    }

    fn check_header(&self, block: u32) -> Check {
        let Some(header) = self.header(block) else { return Ok(()) };
        if header.continue_target.is_some() && !self.has_back_edge[block as usize] {
            return Err(fault!("the loop has no back edge").at(header.instruction));
        }
        if !self.is_switch(block) {
            return Ok(());
        }
        self.check_case_order(self.successors.of(block)).at(self.graph.terminator(block))
    }

    /// A case may fall only into the next in the list, or through the default into that.
    fn check_case_order(&self, targets: &[u32]) -> Check {
        let mut listed = targets[1..].to_vec();
        listed.dedup();
        let unlisted_default = Some(targets[0]).filter(|default| !listed.contains(default));
        let mut fallen_into = FxHashMap::default();
        for &case in targets {
            let Some(&next) = self.falls_to.get(&case) else { continue };
            let is_only = *fallen_into.entry(next).or_insert(case) == case;
            ensure!(is_only, "two cases fall into {}", self.graph.name(next));
        }
        for (index, case) in listed.iter().enumerate() {
            let next = match self.falls_to.get(case) {
                Some(next) if Some(*next) == unlisted_default => self.falls_to.get(next),
                next => next,
            };
            if let Some(next) = next.filter(|&next| listed.get(index + 1) != Some(next)) {
                let [case, next] = [case, next].map(|&block| self.graph.name(block));
                return Err(fault!(
                    "the case {case} falls into {next}, so it must be listed right before it"
                ));
            }
        }
        Ok(())
    }
}
