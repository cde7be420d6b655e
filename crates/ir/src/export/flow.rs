//! Lays a function's regions out as blocks.
//!
//! Results and loop parameters pass through variables, and a `Scope` is a switch with only a
//! default. SPIR-V can leave just the innermost switch or loop, so a break that goes further sets
//! a flag, which is tested after each construct on its way.

use rustc_hash::FxHashMap;
use spirula_base::{IndexVec, Location};
use spirula_spirv::{FunctionControl, Id, LoopControl, Opcode, StorageClass};

use super::{Exporter, Section, number_words};
use crate::reach::Item;
use crate::{
    Case, Exit, Function, FunctionId, Hint, Instruction, Kind, Label, Local, Region, Scalar,
    TypeId, Value,
};

pub(super) struct Writer<'e, 'a> {
    pub exporter: &'e mut Exporter<'a>,
    pub id: FunctionId,
    pub function: &'a Function,
    pub locals: IndexVec<Local, Id>,
    /// The `OpVariable`s, which go first.
    pub variables: Section,
    code: Section,
    /// The variable through which a result or a loop parameter passes.
    slots: FxHashMap<Local, Id>,
    flags: FxHashMap<Label, Id>,
    enclosing: Vec<Breakable<'a>>,
    /// How many loops enclose this point.
    pub loops: usize,
    pub location: Location,
    /// The `OpLine` that holds in the current block.
    line: Option<[u32; 3]>,
}

/// A loop or a switch, as SPIR-V sees them.
struct Breakable<'a> {
    label: Option<Label>,
    is_loop: bool,
    merge: Id,
    results: &'a [Local],
    /// The breaks that come out through `merge` and must go on.
    passing: Vec<Label>,
}

/// Where a region's yield goes, and what it sets.
#[derive(Clone, Copy)]
struct Onward<'a>(Id, &'a [Local]);

pub(super) fn export_function<'a>(
    exporter: &mut Exporter<'a>,
    id: FunctionId,
    function: &'a Function,
) {
    let mut writer = Writer {
        exporter,
        id,
        function,
        locals: function.locals.types.table(0),
        variables: Section::default(),
        code: Section::default(),
        slots: FxHashMap::default(),
        flags: FxHashMap::default(),
        enclosing: Vec::new(),
        loops: 0,
        location: Location::default(),
        line: None,
    };
    let parameters = function.parameters.iter().map(|&it| function.locals.types[it]);
    let types: Vec<_> =
        [function.result].into_iter().chain(parameters).map(|it| writer.exporter.ty(it)).collect();
    let (id, signature) = (writer.exporter.functions[id], writer.exporter.signature(types.clone()));
    writer.exporter.name(&[id], function.name.as_ref());
    writer.exporter.code.add(Opcode::Function, &[types[0], id, FunctionControl::None.0, signature]);
    for (&parameter, &ty) in function.parameters.iter().zip(&types[1..]) {
        let id = writer.exporter.fresh();
        writer.define(parameter, id);
        writer.exporter.code.add(Opcode::FunctionParameter, &[ty, id]);
    }
    let entry = writer.exporter.fresh();
    writer.region(&function.body, Onward(entry, &[]));
    let code = &mut writer.exporter.code;
    code.add(Opcode::Label, &[entry]);
    let ends_line = writer.variables.0.iter().any(|(opcode, _)| *opcode == Opcode::Line);
    code.0.extend(writer.variables.0);
    code.0.extend(ends_line.then_some((Opcode::NoLine, Default::default())));
    code.0.extend(writer.code.0);
    code.add(Opcode::FunctionEnd, &[]);
}

impl<'a> Writer<'_, 'a> {
    pub fn add(&mut self, opcode: Opcode, words: &[u32]) {
        let line = self.exporter.line(self.location);
        match line {
            _ if line == self.line => {}
            Some(line) => self.code.add(Opcode::Line, &line),
            None => self.code.add(Opcode::NoLine, &[]),
        }
        self.line = line;
        self.code.add(opcode, words);
    }

    /// Adds an instruction that has a result.
    pub fn compute(&mut self, opcode: Opcode, ty: TypeId, operands: &[u32]) -> Id {
        let results = [self.exporter.ty(ty), self.exporter.fresh()];
        self.add(opcode, &[&results, operands].concat());
        results[1]
    }

    pub fn define(&mut self, local: Local, id: Id) {
        self.locals[local] = id;
        self.exporter.name(&[id], self.function.locals.names.get(&local));
    }

    pub fn variable(&mut self, pointer: TypeId, initial: Option<Id>) -> Id {
        let (ty, id) = (self.exporter.ty(pointer), self.exporter.fresh());
        let words = [&[ty, id, StorageClass::Function.0], initial.as_slice()].concat();
        self.exporter
            .line(self.location)
            .iter()
            .for_each(|it| self.variables.add(Opcode::Line, it));
        self.variables.add(Opcode::Variable, &words);
        id
    }

    fn scalar(&mut self, scalar: Scalar, bits: u64) -> Id {
        let ty = self.exporter.context.types.of(scalar);
        let constant = self.exporter.context.constant(ty, bits);
        self.exporter.item(Item::Constant(constant))
    }

    fn labels<const N: usize>(&mut self) -> [Id; N] {
        [(); N].map(|()| self.exporter.fresh())
    }

    fn start(&mut self, label: Id) {
        self.code.add(Opcode::Label, &[label]);
        self.line = None;
    }

    fn slot(&mut self, local: Local) -> Id {
        if !self.slots.contains_key(&local) {
            let ty = self.function.locals.types[local];
            let pointer = self.exporter.context.types.pointer(StorageClass::Function, ty);
            let variable = self.variable(pointer, None);
            self.slots.insert(local, variable);
        }
        self.slots[&local]
    }

    fn store_all(&mut self, locals: &[Local], values: &[Value]) {
        for (&local, &value) in locals.iter().zip(values) {
            let words = [self.slot(local), self.value(value)];
            self.add(Opcode::Store, &words);
        }
    }

    fn load_all(&mut self, locals: &[Local]) {
        for &local in locals {
            let slot = self.slot(local);
            let id = self.compute(Opcode::Load, self.function.locals.types[local], &[slot]);
            self.define(local, id);
        }
    }

    fn region(&mut self, region: &'a Region, onward: Onward<'a>) {
        for instruction in &region.instructions {
            self.location = instruction.location;
            match instruction.kind.regions().next() {
                Some(_) => self.construct(instruction),
                None => self.instruction(instruction),
            }
        }
        self.exit(&region.exit, onward);
    }

    #[inline(never)]
    fn exit(&mut self, exit: &Exit, Onward(next, results): Onward) {
        match exit {
            Exit::Yield(values) => {
                self.store_all(results, values);
                self.add(Opcode::Branch, &[next]);
            }
            Exit::Break(label, values) => {
                self.store_all(self.enclosing[self.depth_of(*label)].results, values);
                self.leave(*label, false);
            }
            Exit::Return(None) => self.add(Opcode::Return, &[]),
            &Exit::Return(Some(value)) => {
                let value = self.value(value);
                self.add(Opcode::ReturnValue, &[value]);
            }
            Exit::Unreachable => self.add(Opcode::Unreachable, &[]),
        }
    }

    fn construct(&mut self, instruction: &'a Instruction) {
        let (results, [merge]) = (&instruction.results[..], self.labels());
        let onward = Onward(merge, results);
        let enter =
            |label, is_loop| Breakable { label, is_loop, merge, results, passing: Vec::new() };
        let depth = self.enclosing.len();
        match &instruction.kind {
            Kind::If { condition, then, otherwise } => {
                self.select(*condition, [then, otherwise], onward)
            }
            Kind::Switch { selector, cases, default } => {
                self.enclosing.push(enter(None, false));
                self.switch(Some(*selector), cases, default, onward);
            }
            Kind::Scope { label, body } => {
                self.enclosing.push(enter(Some(*label), false));
                self.switch(None, &[], body, onward);
            }
            Kind::Loop { label, parameters, initial, body, hint } => {
                self.enclosing.push(enter(Some(*label), true));
                self.store_all(parameters, initial);
                self.repeat(parameters, body, *hint, merge);
            }
            Kind::Operation(_) | Kind::Call { .. } | Kind::Opaque(_) => {}
        }
        self.location = instruction.location;
        self.start(merge);
        let left = self.enclosing.split_off(depth);
        left.into_iter().flat_map(|it| it.passing).for_each(|label| self.pass_on(label));
        self.load_all(results);
    }

    fn select(&mut self, condition: Value, arms: [&'a Region; 2], onward: Onward<'a>) {
        let (condition, labels @ [then, otherwise]) = (self.value(condition), self.labels());
        self.add(Opcode::SelectionMerge, &[onward.0, 0]);
        self.add(Opcode::BranchConditional, &[condition, then, otherwise]);
        for (label, arm) in labels.into_iter().zip(arms) {
            self.start(label);
            self.region(arm, onward);
        }
    }

    fn switch(
        &mut self,
        selector: Option<Value>,
        cases: &'a [Case],
        default: &'a Region,
        onward: Onward<'a>,
    ) {
        let mut arms = vec![(self.exporter.fresh(), default)];
        let chosen = match selector {
            Some(selector) => self.value(selector),
            None => self.scalar(Scalar::I32, 0),
        };
        let mut words = vec![chosen, arms[0].0];
        for (case, selector) in
            cases.iter().filter(|it| !it.values.is_empty()).zip(selector.iter().cycle())
        {
            let (ty, [label]) = (self.type_of(*selector), self.labels());
            for &value in &case.values {
                words.extend(number_words(&self.exporter.context, ty, value));
                words.push(label);
            }
            arms.push((label, &case.body));
        }
        self.add(Opcode::SelectionMerge, &[onward.0, 0]);
        self.add(Opcode::Switch, &words);
        for (label, arm) in arms {
            self.start(label);
            self.region(arm, onward);
        }
    }

    fn repeat(&mut self, parameters: &'a [Local], body: &'a Region, hint: Hint, merge: Id) {
        let [header, first, continuing] = self.labels();
        let control = match hint {
            Hint::None => LoopControl::None,
            Hint::Unroll => LoopControl::Unroll,
            Hint::DontUnroll => LoopControl::DontUnroll,
        };
        self.add(Opcode::Branch, &[header]);
        self.start(header);
        self.add(Opcode::LoopMerge, &[merge, continuing, control.0]);
        self.add(Opcode::Branch, &[first]);
        self.start(first);
        self.load_all(parameters);
        self.loops += 1;
        self.region(body, Onward(continuing, parameters));
        self.loops -= 1;
        self.start(continuing);
        self.add(Opcode::Branch, &[header]);
    }

    fn depth_of(&self, label: Label) -> usize {
        let depth = self.enclosing.iter().rposition(|each| each.label == Some(label));
        depth.expect("a verified break is inside its construct")
    }

    /// Branches as far towards the end of `label` as SPIR-V allows. `flagged` says that this is not
    /// the first step.
    fn leave(&mut self, label: Label, flagged: bool) {
        let goal = self.depth_of(label);
        let innermost_loop = self.enclosing.iter().rposition(|each| each.is_loop);
        let step =
            innermost_loop.filter(|&depth| depth >= goal).unwrap_or(self.enclosing.len() - 1);
        let goes_on = step != goal;
        if goes_on != flagged {
            let words = [self.flag(label), self.scalar(Scalar::Bool, goes_on.into())];
            self.add(Opcode::Store, &words);
        }
        let Breakable { merge, ref mut passing, .. } = self.enclosing[step];
        if goes_on && !passing.contains(&label) {
            passing.push(label);
        }
        self.add(Opcode::Branch, &[merge]);
    }

    #[inline(never)]
    fn pass_on(&mut self, label: Label) {
        let (flag, bool) = (self.flag(label), self.exporter.context.types.of(Scalar::Bool));
        let (is_set, [then, merge]) = (self.compute(Opcode::Load, bool, &[flag]), self.labels());
        self.add(Opcode::SelectionMerge, &[merge, 0]);
        self.add(Opcode::BranchConditional, &[is_set, then, merge]);
        self.start(then);
        self.leave(label, true);
        self.start(merge);
    }

    /// The variable that is true while a break from `label` is under way.
    fn flag(&mut self, label: Label) -> Id {
        if !self.flags.contains_key(&label) {
            let types = &mut self.exporter.context.types;
            let bool = types.of(Scalar::Bool);
            let pointer = types.pointer(StorageClass::Function, bool);
            let unset = self.scalar(Scalar::Bool, 0);
            let variable = self.variable(pointer, Some(unset));
            self.flags.insert(label, variable);
        }
        self.flags[&label]
    }
}
