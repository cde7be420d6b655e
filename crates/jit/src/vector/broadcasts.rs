//! Broadcasts the lanes of a vector from memory, where that is done to many of them.
//!
//! On x86 a broadcast from a register takes one or two shuffles, and one from memory is just a
//! load. It is repeated for each use, since so many results would not stay in registers.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::Index;
use spirula_ir::Scalar;

use super::{Block, Code, Expression, Form, Node, Statement, Type};
use crate::abi;

/// Fewer do not make up for the wait between the store and the loads.
const FEWEST_LANES: usize = 8;

/// A shuffle that fills each register of its result with one lane.
struct Broadcast {
    source: Node,
    /// For each register.
    lanes: Vec<u16>,
}

impl Code {
    pub(super) fn broadcast_from_memory(&mut self, register_bytes: usize) {
        let defined = self.blocks.values().flatten().filter_map(|statement| match *statement {
            Statement::Define(node) => Some((node, self.as_broadcast(node, register_bytes)?)),
            _ => None,
        });
        let mut broadcasts: FxHashMap<Node, Broadcast> = defined.collect();
        let mut wanted = FxHashMap::<Node, FxHashSet<u16>>::default();
        for Broadcast { source, lanes } in broadcasts.values() {
            wanted.entry(*source).or_default().extend(lanes);
        }
        broadcasts.retain(|_, broadcast| wanted[&broadcast.source].len() >= FEWEST_LANES);
        if broadcasts.is_empty() {
            return;
        }
        let mut places = FxHashMap::default();
        for Broadcast { source, .. } in broadcasts.values() {
            places.entry(*source).or_insert_with(|| self.reserve(self.nodes[*source].ty.bytes()));
        }

        let scratch = self.nodes.push(Expression {
            form: Form::Parameter(abi::SCRATCH),
            operands: Default::default(),
            ty: Type::one(Scalar::I64),
        });
        self.blocks[Block::new(0)].insert(0, Statement::Define(scratch));
        for block in self.blocks.ids() {
            for statement in std::mem::take(&mut self.blocks[block]) {
                let Statement::Define(node) = statement else {
                    self.blocks[block].push(statement);
                    continue;
                };
                for (index, operand) in self.nodes[node].operands.clone().into_iter().enumerate() {
                    if let Some(Broadcast { source, lanes }) = broadcasts.get(&operand) {
                        let (place, ty) = ((scratch, places[source]), self.nodes[operand].ty);
                        self.nodes[node].operands[index] = self.reload(block, place, lanes, ty);
                    }
                }
                let store = |&offset| Statement::Store {
                    address: scratch,
                    offset,
                    value: node,
                    mask: None,
                };
                self.blocks[block].push(statement);
                self.blocks[block].extend(places.get(&node).map(store));
            }
        }
        self.prune();
    }

    fn as_broadcast(&self, node: Node, register_bytes: usize) -> Option<Broadcast> {
        let Expression { form: Form::Shuffle(lanes), operands, ty } = &self.nodes[node] else {
            return None;
        };
        let (&[source], bytes) = (&operands[..], ty.scalar.bytes() as usize) else { return None };
        let registers = lanes.chunks(register_bytes / bytes);
        let is_broadcast = bytes >= 4
            && ty.scalar != Scalar::Bool
            && lanes.len() * bytes >= register_bytes
            && registers.clone().all(|register| register.iter().all(|&lane| lane == register[0]));
        let is_in_memory = matches!(self.nodes[source].form, Form::Load { .. });
        (is_broadcast && !is_in_memory)
            .then(|| Broadcast { source, lanes: registers.map(|register| register[0]).collect() })
    }

    /// Appends to `block` what it takes to make a broadcast of the vector at `place`.
    fn reload(&mut self, block: Block, place: (Node, i64), lanes: &[u16], ty: Type) -> Node {
        let (picks, operands): (_, Vec<Node>) = if let [lane] = *lanes {
            let offset = place.1 + i64::from(lane) * i64::from(ty.scalar.bytes());
            let scalar =
                self.append(block, Form::Reload { offset }, &[place.0], Type::one(ty.scalar));
            (vec![0; ty.lanes], vec![scalar])
        } else {
            let half = Type { lanes: ty.lanes / 2, ..ty };
            let halves =
                lanes.chunks(lanes.len() / 2).map(|it| self.reload(block, place, it, half));
            ((0..ty.lanes as u16).collect(), halves.collect())
        };
        self.append(block, Form::Shuffle(picks.into()), &operands, ty)
    }

    fn append(&mut self, block: Block, form: Form, operands: &[Node], ty: Type) -> Node {
        let node = self.nodes.push(Expression { form, operands: operands.into(), ty });
        self.blocks[block].push(Statement::Define(node));
        node
    }
}
