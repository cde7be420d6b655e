//! Replaces locals with other values, and copies code under new names.

use rustc_hash::FxHashMap;
use spirula_base::Index;
use spirula_ir::{Exit, Instruction, Kind, Label, Local, Locals, Region, Value};

/// The values that stand for locals which are going away.
#[derive(Default)]
pub struct Substitution(Vec<Option<Value>>);

impl Substitution {
    pub fn bind(&mut self, local: Local, value: Value) {
        if self.0.len() <= local.index() {
            self.0.resize(local.index() + 1, None);
        }
        self.0[local.index()] = Some(value);
    }

    pub fn bind_all(&mut self, locals: &[Local], values: &[Value]) {
        locals.iter().zip(values).for_each(|(&local, &value)| self.bind(local, value));
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = value.local().and_then(|local| *self.0.get(local.index())?) {
            value = next;
        }
        value
    }

    /// Replaces the instruction's own operands, and not those in its regions.
    pub fn apply(&self, instruction: &mut Instruction) {
        instruction.kind.operands_mut().for_each(|value| *value = self.resolve(*value));
    }

    pub fn apply_to_exit(&self, exit: &mut Exit) {
        exit.operands_mut().iter_mut().for_each(|value| *value = self.resolve(*value));
    }
}

/// A copy of `region`, whose locals are in `source`, with new locals and labels from `target` for
/// all that it defines, and with `arguments` in place of `parameters`.
pub fn copy(
    region: &Region,
    (parameters, arguments): (&[Local], &[Value]),
    source: &Locals,
    target: &mut Locals,
) -> Region {
    let values = parameters.iter().copied().zip(arguments.iter().copied()).collect();
    let mut region = region.clone();
    Renamer { source, target, values, labels: FxHashMap::default() }.region(&mut region);
    region
}

struct Renamer<'a> {
    source: &'a Locals,
    target: &'a mut Locals,
    values: FxHashMap<Local, Value>,
    labels: FxHashMap<Label, Label>,
}

impl Renamer<'_> {
    fn region(&mut self, region: &mut Region) {
        for Instruction { results, kind, .. } in &mut region.instructions {
            kind.operands_mut().for_each(|value| self.operand(value));
            if let Kind::Loop { label, .. } | Kind::Scope { label, .. } = kind {
                *label = *self.labels.entry(*label).or_insert(self.target.label());
            }
            if let Kind::Loop { parameters, .. } = kind {
                parameters.iter_mut().for_each(|parameter| self.define(parameter));
            }
            kind.regions_mut().for_each(|inner| self.region(inner));
            results.iter_mut().for_each(|result| self.define(result));
        }
        region.exit.operands_mut().iter_mut().for_each(|value| self.operand(value));
        if let Exit::Break(label, _) = &mut region.exit {
            *label = *self.labels.get(label).unwrap_or(label);
        }
    }

    fn operand(&self, value: &mut Value) {
        if let Some(renamed) = value.local().and_then(|local| self.values.get(&local)) {
            *value = *renamed;
        }
    }

    fn define(&mut self, local: &mut Local) {
        let new = self.target.types.push(self.source.types[*local]);
        if let Some(name) = self.source.names.get(local) {
            self.target.names.insert(new, name.clone());
        }
        self.values.insert(std::mem::replace(local, new), Value::Local(new));
    }
}
