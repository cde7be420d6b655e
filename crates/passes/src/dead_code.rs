//! Removes whatever no effect depends on, by marking a graph of needs and sweeping the rest.
//!
//! The effects are writes to memory that is not a variable, synchronization, returns, calls, opaque
//! instructions, and loops that may never end. A store to a variable is needed only if something
//! else needs the variable.

use rustc_hash::FxHashMap;
use spirula_base::{Index, IndexVec};
use spirula_ir::op::Effects;
use spirula_ir::{
    Context, Exit, Function, Instruction, Kind, Label, Local, Op, Operation, Region, Value, Values,
};

use crate::Counter;
use crate::tree::{self, Breaks};

pub fn remove_dead_code(context: &Context, function: &mut Function) {
    // The graph's nodes are the locals, the function, and then its instructions in order.
    let root = function.locals.types.len();
    let mut survey = Survey {
        context,
        needs: Graph { last_edges: vec![None; root + 1], edges: Vec::new() },
        root,
        variables: function.locals.types.table(None),
        targets: FxHashMap::default(),
        breaks: Breaks::default(),
    };
    survey.region(&function.body, root);
    let live = survey.needs.reach(root);
    Sweep { live, node: root, results: FxHashMap::default() }.region(&mut function.body, &[]);
}

/// Each node's edges are a linked list, so that the graph takes two allocations.
struct Graph {
    last_edges: Vec<Option<u32>>,
    /// The node that an edge leads to, and the edge before it.
    edges: Vec<(u32, Option<u32>)>,
}

impl Graph {
    fn node(&mut self) -> usize {
        self.last_edges.push(None);
        self.last_edges.len() - 1
    }

    fn edge(&mut self, from: usize, to: usize) {
        let previous = self.last_edges[from].replace(self.edges.len() as u32);
        self.edges.push((to as u32, previous));
    }

    fn reach(&self, root: usize) -> Vec<bool> {
        let mut reached = vec![false; self.last_edges.len()];
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            let mut edge = self.last_edges[node];
            while let Some((to, previous)) = edge.map(|edge| self.edges[edge as usize]) {
                if !std::mem::replace(&mut reached[to as usize], true) {
                    pending.push(to as usize);
                }
                edge = previous;
            }
        }
        reached
    }
}

struct Survey<'a> {
    context: &'a Context,
    needs: Graph,
    root: usize,
    /// The variable that a pointer points into.
    variables: IndexVec<Local, Option<Local>>,
    targets: FxHashMap<Label, usize>,
    breaks: Breaks<'a>,
}

impl<'a> Survey<'a> {
    fn region(&mut self, region: &'a Region, owner: usize) {
        for instruction in &region.instructions {
            let node = self.needs.node();
            if owner != self.root {
                self.needs.edge(node, owner);
            }
            instruction.results.iter().for_each(|result| self.needs.edge(result.index(), node));
            match &instruction.kind {
                Kind::Operation(operation) => self.operation(operation, &instruction.results, node),
                kind @ (Kind::Call { .. } | Kind::Opaque(_)) => {
                    kind.operands().for_each(|operand| self.need(node, operand));
                    self.needs.edge(self.root, node);
                }
                _ => self.construct(instruction, node),
            }
        }
        self.breaks.note(&region.exit);
        match &region.exit {
            Exit::Yield(_) => {}
            Exit::Break(label, _) => self.needs.edge(self.targets[label], owner),
            Exit::Return(_) | Exit::Unreachable => {
                if owner != self.root {
                    self.needs.edge(self.root, owner);
                }
                region.exit.operands().iter().for_each(|&value| self.need(self.root, value));
            }
        }
    }

    fn operation(&mut self, operation: &Operation, results: &[Local], node: usize) {
        operation.arguments.iter().for_each(|&argument| self.need(node, argument));
        let variable =
            operation.arguments.first().and_then(|first| self.variables[first.local()?]);
        match (operation.op, variable) {
            (Op::Variable, _) => self.variables[results[0]] = Some(results[0]),
            (Op::AccessChain, _) => self.variables[results[0]] = variable,
            (Op::Store, Some(variable)) => self.needs.edge(variable.index(), node),
            (op, _) if matches!(op.row().effects, Effects::Writes | Effects::Synchronizes) => {
                self.needs.edge(self.root, node);
            }
            _ => {}
        }
    }

    fn construct(&mut self, construct: &'a Instruction, node: usize) {
        let kind = &construct.kind;
        if !matches!(kind, Kind::Loop { .. }) {
            kind.operands().for_each(|condition| self.need(node, condition));
        } else if Counter::of(self.context, construct).is_none() {
            self.needs.edge(self.root, node);
        }
        self.targets.extend(tree::label(kind).map(|label| (label, node)));
        kind.regions().for_each(|inner| self.region(inner, node));
        self.flow(tree::parameters(kind), tree::parameter_sources(kind));
        let sources = self.breaks.result_sources(construct);
        self.flow(&construct.results, sources);
    }

    fn flow(&mut self, locals: &[Local], sources: Vec<&[Value]>) {
        for source in sources {
            locals.iter().zip(source).for_each(|(local, &value)| self.need(local.index(), value));
        }
    }

    fn need(&mut self, node: usize, value: Value) {
        if let Value::Local(local) = value {
            self.needs.edge(node, local.index());
        }
    }
}

struct Sweep {
    live: Vec<bool>,
    /// The node of the instruction that was met last.
    node: usize,
    /// The results that each loop and scope had.
    results: FxHashMap<Label, Vec<Local>>,
}

impl Sweep {
    /// `receivers` are the locals that a yield gives values to.
    fn region(&mut self, region: &mut Region, receivers: &[Local]) {
        region.instructions.retain_mut(|instruction| {
            self.node += 1;
            let is_live = self.live[self.node];
            if instruction.kind.regions().next().is_some() {
                self.construct(instruction);
            }
            is_live
        });
        match &mut region.exit {
            Exit::Yield(values) => self.filter(values, receivers),
            Exit::Break(label, values) => self.filter(values, &self.results[label]),
            Exit::Return(_) | Exit::Unreachable => {}
        }
    }

    fn construct(&mut self, Instruction { results, kind, .. }: &mut Instruction) {
        self.results.extend(tree::label(kind).map(|label| (label, results.to_vec())));
        if let Kind::Loop { parameters, initial, body, .. } = kind {
            self.region(body, parameters);
            self.filter(initial, parameters);
            parameters.retain(|parameter| self.live[parameter.index()]);
        } else {
            kind.regions_mut().for_each(|inner| self.region(inner, results));
        }
        results.retain(|result| self.live[result.index()]);
    }

    fn filter(&self, values: &mut Values, receivers: &[Local]) {
        let mut receivers = receivers.iter();
        values.retain(|_| receivers.next().is_some_and(|local| self.live[local.index()]));
    }
}
