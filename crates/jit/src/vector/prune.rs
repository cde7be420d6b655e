//! Removes whatever has no effect: nodes, variables, and constructs that end up empty.

use spirula_base::{Index, IndexVec};

use super::{Block, Code, Form, Node, Statement, Variable};

/// What is needed so far. An endless loop is, since it polls for cancellation and breaks outward.
struct Liveness {
    nodes: IndexVec<Node, bool>,
    variables: IndexVec<Variable, bool>,
    blocks: IndexVec<Block, bool>,
    changed: bool,
}

impl Code {
    pub(super) fn prune(&mut self) {
        for statements in self.blocks.values_mut() {
            if let Some(exit) =
                statements.iter().position(|statement| matches!(statement, Statement::Break(_)))
            {
                statements.truncate(exit + 1);
            }
        }
        let mut live = Liveness {
            nodes: self.nodes.table(false),
            variables: self.variables.table(false),
            blocks: self.blocks.table(false),
            changed: true,
        };
        while std::mem::take(&mut live.changed) {
            live.visit(self, Block::new(0));
        }
        for block in self.blocks.ids() {
            let mut statements = std::mem::take(&mut self.blocks[block]);
            statements.retain(|statement| live.is_needed(self, statement));
            self.blocks[block] = statements;
        }
    }
}

impl Liveness {
    fn is_needed(&self, code: &Code, statement: &Statement) -> bool {
        match *statement {
            Statement::Define(node) => {
                self.nodes[node]
                    || matches!(
                        code.nodes[node].form,
                        Form::CompareExchange | Form::FetchAdd | Form::Poll
                    )
            }
            Statement::Set(variable, _) => self.variables[variable],
            Statement::If { then, otherwise, .. } => self.blocks[then] || self.blocks[otherwise],
            Statement::Loop(block) | Statement::Scope(block) | Statement::Break(block) => {
                self.blocks[block]
            }
            Statement::Store { .. }
            | Statement::Scatter { .. }
            | Statement::Call { .. }
            | Statement::Fence => true,
        }
    }

    fn visit(&mut self, code: &Code, block: Block) {
        for statement in code.blocks[block].iter().rev() {
            match *statement {
                Statement::If { then, otherwise, .. } => {
                    [otherwise, then].into_iter().for_each(|it| self.visit(code, it))
                }
                Statement::Loop(body) | Statement::Scope(body) => self.visit(code, body),
                _ => {}
            }
            if !self.is_needed(code, statement) {
                continue;
            }
            self.changed |= !std::mem::replace(&mut self.blocks[block], true);
            match *statement {
                Statement::Define(node) => {
                    if let Form::Get(variable) = code.nodes[node].form {
                        self.changed |= !std::mem::replace(&mut self.variables[variable], true);
                    }
                    self.keep(code.nodes[node].operands.iter().copied());
                }
                Statement::Set(_, node) | Statement::If { condition: node, .. } => {
                    self.keep([node])
                }
                Statement::Store { address, value, mask, .. } => {
                    self.keep([address, value].into_iter().chain(mask))
                }
                Statement::Scatter { base, offsets, value, mask } => {
                    self.keep([base, offsets, value, mask])
                }
                Statement::Call { function, ref arguments } => {
                    self.keep(arguments.iter().copied().chain([function]))
                }
                Statement::Fence
                | Statement::Loop(_)
                | Statement::Scope(_)
                | Statement::Break(_) => {}
            }
        }
    }

    /// The walk goes backward, so it has yet to come to these nodes' definitions.
    fn keep(&mut self, nodes: impl IntoIterator<Item = Node>) {
        nodes.into_iter().for_each(|node| self.nodes[node] = true);
    }
}
