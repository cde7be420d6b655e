//! A function's graph: its branches, the dominance of each use by its definition, and its phis.

use super::dominators::{Dominators, Edges, NONE};
use super::outline::{Block, Function, descriptive_set};
use super::{At, Check, Context, structure};
use crate::{Id, Instruction, Opcode};

/// A function's blocks, numbered from 0.
pub(super) struct Graph<'a> {
    pub cx: &'a Context<'a>,
    function: &'a Function,
    pub blocks: &'a [Block],
    /// Every branch, in order and with its repeats.
    pub edges: Vec<(u32, u32)>,
}

pub(super) fn check(cx: &Context<'_>, function: &Function) -> Check {
    let blocks = &cx.outline.blocks[function.blocks.clone()];
    if blocks.is_empty() {
        return Ok(());
    }
    let mut graph = Graph { cx, function, blocks, edges: Vec::new() };
    for block in 0..blocks.len() as u32 {
        graph.add_branches(block).at(graph.terminator(block))?;
    }
    let tree = Dominators::new(blocks.len(), &graph.edges);
    for &block in &tree.order {
        if let Some(above) = tree.parent(block).filter(|&above| above > block) {
            let [name, above] = [block, above].map(|block| graph.name(block));
            let fault = fault!("the block {name} must come after {above}, which dominates it");
            return Err(fault.at(graph.label(block)));
        }
    }
    structure::check(&graph)?;
    graph.check_uses(&tree)
}

impl<'a> Graph<'a> {
    pub fn label(&self, block: u32) -> Instruction<'a> {
        self.cx.module.instruction(self.blocks[block as usize].label)
    }

    pub fn terminator(&self, block: u32) -> Instruction<'a> {
        self.cx.module.instruction(self.blocks[block as usize].terminator)
    }

    pub fn name(&self, block: u32) -> String {
        self.cx.name(self.label(block).words()[1])
    }

    /// The block that `label` starts.
    pub fn block(&self, label: Id) -> Check<u32> {
        let definition = self.cx.module.definition(label).filter(|it| it.opcode() == Opcode::Label);
        let block = definition.and_then(|it| self.block_of(it));
        block.ok_or_else(|| fault!("{} is not a block of this function", self.cx.name(label)))
    }

    fn block_of(&self, instruction: Instruction<'_>) -> Option<u32> {
        let block =
            self.cx.outline.block_of(instruction)?.checked_sub(self.function.blocks.start)?;
        self.function.instructions.contains(&instruction.index()).then_some(block as u32)
    }

    fn add_branches(&mut self, block: u32) -> Check {
        let terminator = self.terminator(block);
        let skipped = match terminator.opcode() {
            Opcode::Branch => 0,
            Opcode::BranchConditional | Opcode::Switch => 1,
            _ => return Ok(()),
        };
        for label in terminator.ids().skip(skipped) {
            let target = self.block(label)?;
            ensure!(target != 0, "nothing may branch to a function's first block");
            self.edges.push((block, target));
        }
        Ok(())
    }

    fn check_uses(&self, tree: &Dominators) -> Check {
        let mut edges = self.edges.clone();
        edges.sort_unstable();
        edges.dedup();
        let parents = Edges::new(self.blocks.len(), edges.iter().map(|&(from, to)| (to, from)));
        let mut last_named_by = vec![NONE; self.blocks.len()];
        for (block, range) in (0..).zip(self.blocks) {
            for index in range.label + 1..=range.terminator {
                let user = self.cx.module.instruction(index);
                match user.opcode() {
                    Opcode::Phi => {
                        self.check_phi(user, tree, parents.of(block), &mut last_named_by)
                    }
                    _ => user.ids().try_for_each(|id| self.check_use(user, id, tree, block)),
                }
                .at(user)?;
            }
        }
        Ok(())
    }

    /// Checks a use of `id` at the end of `block`.
    #[inline]
    fn check_use(&self, user: Instruction<'_>, id: Id, tree: &Dominators, block: u32) -> Check {
        let Some(definition) = self.cx.module.definition(id) else { return Ok(()) };
        if self.cx.outline.block_of(definition).is_none() {
            return Ok(());
        }
        let name = || self.cx.name(id);
        let home = self.block_of(definition);
        let home = home.ok_or_else(|| fault!("{} belongs to another function", name()))?;
        if tree.dominates(home, block)
            || !tree.reaches(block)
            || definition.opcode() == Opcode::Label
            || descriptive_set(user).is_some_and(|set| !set.is_non_semantic())
        {
            return Ok(());
        }
        let [home, block] = [home, block].map(|block| self.name(block));
        Err(fault!("{} is defined in {home}, which does not dominate its use in {block}", name()))
    }

    fn check_phi(
        &self,
        phi: Instruction<'_>,
        tree: &Dominators,
        parents: &[u32],
        last_named_by: &mut [u32],
    ) -> Check {
        let pairs = phi.operand_words().as_chunks::<2>().0;
        let (given, needed) = (pairs.len(), parents.len());
        ensure!(given == needed, "OpPhi names {given} blocks, but {needed} branch to its own");
        for &[value, label] in pairs {
            let (parent, name) = (self.block(label)?, || self.cx.name(label));
            ensure!(
                parents.binary_search(&parent).is_ok(),
                "{} does not branch to this block",
                name()
            );
            let last = std::mem::replace(&mut last_named_by[parent as usize], phi.index() as u32);
            ensure!(last != phi.index() as u32, "OpPhi names {} twice", name());
            self.check_use(phi, value, tree, parent)?;
        }
        Ok(())
    }
}
