//! Where the results and parameters of a construct wait: in a variable, or in memory for each batch.

use spirula_ir::{Local, Value};

use super::Vectorizer;
use crate::vector::{BatchSlot, Node, Type, Variable};

#[derive(Clone, Copy)]
pub enum Slot {
    Variable(Variable),
    /// For a value of a wide construct that is the same throughout the workgroup.
    Common(Variable),
    PerBatch(BatchSlot),
}

/// For results or parameters, each with the number of lanes that it holds.
pub type Slots = Vec<(Slot, usize)>;

/// How an exit puts its values into the results.
#[derive(Clone, Copy)]
pub enum Merge {
    Overwrite,
    /// In the lanes where this is false, active or not, which keeps what is known of their shape.
    Unless(Value),
    UnderMask,
}

impl Vectorizer<'_> {
    /// A slot for a result or a parameter, and the lanes that it holds.
    pub(super) fn slot_for(&mut self, local: Local, wide: bool, cleared: bool) -> (Slot, usize) {
        let (shape, lanes) =
            (self.facts.shape(Value::Local(local)), self.held_lanes(Value::Local(local)));
        let ty = Type { scalar: shape.scalar(), lanes };
        (
            if wide && shape.invariant {
                Slot::Common(self.b.declare(ty))
            } else {
                self.slot(ty, wide, cleared)
            },
            lanes,
        )
    }

    pub(super) fn slot(&mut self, ty: Type, wide: bool, cleared: bool) -> Slot {
        let slot = if wide {
            Slot::PerBatch(self.b.batch_slot(ty))
        } else {
            Slot::Variable(self.b.declare(ty))
        };
        match slot {
            _ if !cleared => {}
            Slot::PerBatch(slot) => self.b.fill_slot(slot, 0),
            _ => {
                let zero = self.b.constant(ty, 0);
                self.write(slot, zero);
            }
        }
        slot
    }

    /// Reads all the values before it writes any, as one may be the parameter that another replaces.
    pub(super) fn assign(&mut self, slots: &[(Slot, usize)], values: &[Value], merge: Merge) {
        self.enter_batches();
        let nodes: Vec<Node> = slots
            .iter()
            .zip(values)
            .map(|(&(_, lanes), &value)| self.value(value, lanes))
            .collect();
        for (&(slot, lanes), new) in slots.iter().zip(nodes) {
            let merged = match merge {
                Merge::Overwrite => new,
                Merge::Unless(condition) => {
                    let (condition, old) = (self.value(condition, lanes), self.read(slot, false));
                    self.b.select(condition, old, new)
                }
                Merge::UnderMask => {
                    let old = self.read(slot, false);
                    self.b.select(self.masks.active, new, old)
                }
            };
            self.write(slot, merged);
        }
    }

    pub(super) fn define_from(&mut self, locals: &[Local], slots: &[(Slot, usize)]) {
        for (&local, &(slot, _)) in locals.iter().zip(slots) {
            self.values[local] = Some(self.read(slot, true));
        }
    }

    pub(super) fn read(&mut self, slot: Slot, is_final: bool) -> Node {
        match slot {
            Slot::Variable(variable) => self.b.get(variable),
            Slot::Common(variable) => self.outside_batches(&[], |this| this.b.get(variable)),
            Slot::PerBatch(slot) => {
                self.enter_batches();
                self.b.load_slot(slot, is_final)
            }
        }
    }

    pub(super) fn write(&mut self, slot: Slot, value: Node) {
        match slot {
            Slot::Variable(variable) => self.b.set(variable, value),
            Slot::Common(variable) => {
                self.outside_batches(&[value], |this| this.b.set(variable, value))
            }
            Slot::PerBatch(slot) => self.b.store_slot(slot, value),
        }
    }

    /// Emits ahead of the open loop over the batches, if `operands` are there already.
    fn outside_batches<T>(&mut self, operands: &[Node], emit: impl FnOnce(&mut Self) -> T) -> T {
        let suspended = self.b.hoist(self.b.workgroup_depth(), operands);
        let result = emit(self);
        self.b.resume(suspended);
        result
    }
}
