//! Checks that every path to a use passes its definition.
//!
//! Blocks are numbered as they are visited, which is after all the predecessors that matter, so a
//! block's immediate dominator is the nearest common one of those visited so far.

use rustc_hash::FxHashMap;
use spirula_base::{Error, Result};
use spirula_spirv::{Id, Instruction};

#[derive(Default)]
pub(super) struct Dominance<'a> {
    /// The immediate dominator of each block. The first block is its own.
    parents: Vec<usize>,
    predecessors: FxHashMap<Id, Vec<usize>>,
    /// The uses of a value outside its block: that block, the using block, and the use.
    uses: Vec<(usize, usize, Id, Instruction<'a>)>,
}

impl<'a> Dominance<'a> {
    /// The block that was entered last, or the first one before that.
    pub fn current(&self) -> usize {
        self.parents.len().saturating_sub(1)
    }

    pub fn enter(&mut self, label: Id) {
        let predecessors = self.predecessors.remove(&label).unwrap_or_default();
        let parent = predecessors.into_iter().rev().reduce(|mut a, mut b| {
            while a != b {
                (a, b) = (self.parents[a.max(b)], a.min(b));
            }
            a
        });
        self.parents.push(parent.unwrap_or(0));
    }

    pub fn add_successor(&mut self, label: Id) {
        let current = self.current();
        self.predecessors.entry(label).or_default().push(current);
    }

    pub fn add_use(&mut self, definer: usize, id: Id, user: Instruction<'a>) {
        if definer != 0 && definer != self.current() {
            self.uses.push((definer, self.current(), id, user));
        }
    }

    pub fn check(&self) -> Result<()> {
        let blocks = 1..self.parents.len();
        let mut sizes = vec![1; blocks.end];
        for block in blocks.clone().rev() {
            sizes[self.parents[block]] += sizes[block];
        }
        // Number the tree in preorder, so that each subtree is a range.
        let (mut starts, mut free) = (vec![0; blocks.end], vec![1; blocks.end]);
        for block in blocks {
            starts[block] = free[self.parents[block]];
            free[self.parents[block]] += sizes[block];
            free[block] = starts[block] + 1;
        }
        let dominates = |a: usize, b: usize| (starts[a]..starts[a] + sizes[a]).contains(&starts[b]);
        match self.uses.iter().find(|&&(definer, user, ..)| !dominates(definer, user)) {
            None => Ok(()),
            Some(&(_, _, id, user)) => {
                let name = user.module().id_name(id);
                Err(Error::invalid(format!("{name} is not defined on every path to this use"))
                    .at(user.place()))
            }
        }
    }
}
