//! Functions, their variables, and calls.

use std::collections::HashMap;

use super::Generator;
use super::aggregate::Aggregate;
use super::branch::{Construct, Scope};
use super::index::Index;
use super::inputs::Input;
use super::types::{Kind, Level, Ty, U32, Value};
use super::writer::{Id, Instruction, Operand};

/// The register into which results are mixed.
const HASH: usize = 0;
/// A callee's index parameter is below this.
const INDEX_PARAMETER_BOUND: u32 = 64;

/// A mutable variable of the kernel.
#[derive(Clone, Copy)]
pub struct Register {
    pub ty: Ty,
    pub level: Level,
    /// With none, it is an SSA value, and gets phis.
    pointer: Option<Id>,
}

#[derive(Default)]
pub struct Frame {
    pub variables: Vec<Instruction>,
    /// Computes `inputs`, before all else.
    pub prologue: Vec<Instruction>,
    pub inputs: HashMap<Input, Value>,
    pub body: Vec<Instruction>,
    pub block: Id,
    pub registers: Vec<Register>,
    /// What each register holds here, if it is an SSA value.
    pub values: Vec<Value>,
    /// The indices that can be used here: parameters, loop counters and earlier results.
    pub indices: Vec<Index>,
    pub aggregate: Option<Aggregate>,
    pub scope: Scope,
    /// Those around this point, innermost last.
    pub constructs: Vec<Construct>,
    /// Whether some invocations may have returned without the others.
    pub parted: bool,
    is_main: bool,
}

/// `u32 f(index, value, u32 *)`, which returns its hash.
#[derive(Clone, Copy)]
pub struct Callee {
    id: Id,
    index: Level,
    value: Ty,
    /// What it assumes of its caller.
    scope: Scope,
}

impl Generator<'_> {
    pub fn main(&mut self) -> Id {
        let (id, void) = (self.writer.id(), self.writer.share("TypeVoid", vec![]));
        self.begin(Scope { uniform: true, tangles: self.plan.subgroups, repeats: 1 });
        self.frame.is_main = true;
        self.fill_shared_memory();
        self.declare_registers(self.dice.roll(1..5));
        self.block(self.dice.roll(4..16));
        self.end(id, void.into(), &[]);
        id
    }

    pub fn callee(&mut self) {
        let uniform = self.plan.barriers && self.dice.percent(40);
        let tangles = self.plan.subgroups && self.dice.percent(70);
        let (scope, id) = (Scope { uniform, tangles, repeats: 8 }, self.writer.id());
        let callee = Callee { id, index: self.any_level(), value: self.any_type(), scope };
        let [index, value, pointer] = self.labels();
        self.begin(scope);
        let parameter = Value { ty: U32, operand: index.into() };
        let max = INDEX_PARAMETER_BOUND - 1;
        self.frame.indices.push(Index { value: parameter, max, level: callee.index });
        self.add_register(Value { ty: callee.value, operand: value.into() }, Level::Varying);
        self.frame.registers.push(Register {
            ty: U32,
            level: Level::Varying,
            pointer: Some(pointer),
        });
        self.frame.values.push(parameter);
        self.declare_registers(self.dice.roll(0..2));
        self.block(self.dice.roll(1..6));
        let pointer_type = self.writer.pointer("Function", U32).into();
        let parameters =
            [(index, U32.into()), (value, callee.value.into()), (pointer, pointer_type)];
        self.end(id, U32.into(), &parameters);
        self.callees.push(callee);
    }

    /// Those that may be called from here.
    pub fn callable(&self) -> Vec<Callee> {
        let here = self.frame.scope;
        let fits = |Callee { scope, .. }: &Callee| {
            (self.together() || !scope.uniform) && (here.tangles || !scope.tangles)
        };
        let allowed = here.repeats <= 8 && self.areas.iter().all(|area| !area.is_being_rewritten());
        self.callees.iter().copied().filter(|callee| allowed && fits(callee)).collect()
    }

    pub fn call(&mut self) {
        let callee = self.dice.pick(&self.callable());
        let index = self.index_below(INDEX_PARAMETER_BOUND, callee.index);
        let value = self.keepable(callee.value, Level::Varying);
        let passable = |&(at, it): &(usize, &Register)| {
            it.ty == U32 && it.level == Level::Varying && !self.is_counter(at)
        };
        let own =
            self.frame.registers.iter().enumerate().filter(passable).flat_map(|(_, it)| it.pointer);
        let own = self.dice.among(own);
        let pointer = own.unwrap_or_else(|| {
            let variable = self.variable(U32);
            self.effect("Store", operands![variable, index.value]);
            variable
        });
        let result =
            self.op("FunctionCall", U32, operands![callee.id, index.value, value, pointer]);
        self.observe(result);
        if own.is_none() {
            let left = self.op("Load", U32, operands![pointer]);
            self.observe(left);
        }
    }

    /// Gives the hash to the caller, or stores it.
    pub fn leave_function(&mut self) {
        let hash = self.read(HASH);
        if self.frame.is_main {
            self.store_result(hash);
            self.effect("Return", vec![]);
        } else {
            self.effect("ReturnValue", operands![hash]);
        }
    }

    fn begin(&mut self, scope: Scope) {
        self.frame = Frame { scope, ..Frame::default() };
        let entry = self.writer.id();
        self.start_block(entry);
        self.add_register(U32.constant(1), Level::Varying);
    }

    fn end(&mut self, id: Id, result: Operand, parameters: &[(Id, Operand)]) {
        for register in HASH + 1..self.frame.registers.len() {
            self.step(|this| this.observe_register(register));
        }
        self.step(Self::observe_aggregate);
        self.leave_function();
        self.effect("FunctionEnd", vec![]);
        let types = parameters.iter().map(|&(_, ty)| ty);
        let ty = self.writer.share("TypeFunction", [result].into_iter().chain(types).collect());
        let Frame { variables, prologue, mut body, .. } = std::mem::take(&mut self.frame);
        body.splice(1..1, variables.into_iter().chain(prologue));
        let head =
            |result, opcode, operands| Instruction { result: Some(result), opcode, operands };
        let functions = &mut self.writer.functions;
        functions.push(head(id, "Function", operands![result, "None", ty]));
        functions
            .extend(parameters.iter().map(|&(id, ty)| head(id, "FunctionParameter", vec![ty])));
        functions.extend(body);
    }

    fn declare_registers(&mut self, count: u32) {
        for _ in 0..count {
            let (ty, level) = (self.any_type(), self.any_level());
            let initial = self.step(|this| this.keepable(ty, level));
            self.add_register(initial.unwrap_or(ty.constant(0)), level);
        }
        if self.plan.aggregates {
            self.frame.aggregate = self.step(Self::declare_aggregate);
        }
    }

    pub fn add_register(&mut self, initial: Value, level: Level) -> usize {
        let pointer = (!self.dice.percent(self.plan.phis)).then(|| self.variable(initial.ty));
        self.frame.registers.push(Register { ty: initial.ty, level, pointer });
        self.frame.values.push(initial);
        let register = self.frame.registers.len() - 1;
        self.write(register, initial);
        register
    }

    /// Only its loop may change a counter, or the loop might never end.
    pub fn is_counter(&self, register: usize) -> bool {
        self.frame.constructs.iter().any(|construct| construct.counter() == Some(register))
    }

    pub fn is_ssa(&self, register: usize) -> bool {
        self.frame.registers[register].pointer.is_none()
    }

    pub fn read(&mut self, register: usize) -> Value {
        match self.frame.registers[register] {
            Register { ty, pointer: Some(pointer), .. } => self.op("Load", ty, operands![pointer]),
            _ => self.frame.values[register],
        }
    }

    pub fn write(&mut self, register: usize, value: Value) {
        match self.frame.registers[register].pointer {
            Some(pointer) => self.effect("Store", operands![pointer, value]),
            None => self.frame.values[register] = value,
        }
    }

    pub fn observe_register(&mut self, register: usize) {
        let value = self.read(register);
        self.observe(value);
    }

    /// Mixes every bit of a value into the hash, so that any change to one lane changes that.
    pub fn observe(&mut self, value: Value) {
        let value = match value.ty.kind {
            Kind::Float => self.float_bits(value),
            _ => value,
        };
        let mut hash = self.read(HASH);
        for lane in 0..value.ty.lanes {
            let lane = self.lane(value, lane);
            let high = (lane.ty.bits == 64).then(|| self.by("ShiftRightLogical", lane, 32u32));
            for word in [lane].into_iter().chain(high) {
                let word = self.convert(word, U32);
                hash = self.by("IMul", hash, 0x0100_0193u32);
                hash = self.binary("IAdd", hash, word);
            }
        }
        self.write(HASH, hash);
    }
}
