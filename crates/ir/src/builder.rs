//! Appends instructions to a region, folding those whose operands are all constant.

use smallvec::SmallVec;
use spirula_base::Location;

use crate::{
    Context, Exit, Instruction, Kind, Locals, Op, Operation, Region, Scalar, TypeId, Value, Values,
};

pub struct Builder<'a> {
    pub context: &'a mut Context,
    pub locals: &'a mut Locals,
    /// Goes on each new instruction.
    pub location: Location,
    instructions: Vec<Instruction>,
}

impl<'a> Builder<'a> {
    pub fn new(context: &'a mut Context, locals: &'a mut Locals) -> Self {
        Self { context, locals, location: Location::default(), instructions: Vec::new() }
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.locals.type_of(self.context, value)
    }

    /// See [`Context::constant`].
    pub fn constant(&mut self, ty: TypeId, bits: u64) -> Value {
        Value::Constant(self.context.constant(ty, bits))
    }

    pub fn u32(&mut self, value: u32) -> Value {
        let ty = self.context.types.of(Scalar::I32);
        self.constant(ty, value.into())
    }

    /// Appends an instruction as it is.
    pub fn push(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
    }

    /// Appends an instruction with new results of these types.
    pub fn add(&mut self, kind: Kind, results: &[TypeId]) -> Values {
        let results: SmallVec<_> = results.iter().map(|&ty| self.locals.types.push(ty)).collect();
        let values = results.iter().copied().map(Value::Local).collect();
        self.push(Instruction { results, kind, location: self.location });
        values
    }

    pub fn operation(&mut self, operation: Operation, ty: TypeId) -> Value {
        match self.context.fold(&operation, ty) {
            Some(constant) => Value::Constant(constant),
            None => self.add(Kind::Operation(operation), &[ty])[0],
        }
    }

    pub fn op(&mut self, op: Op, ty: TypeId, arguments: &[Value]) -> Value {
        self.operation(Operation::new(op, arguments, &[]), ty)
    }

    /// Appends an operation that has no result.
    pub fn effect(&mut self, op: Op, arguments: &[Value]) {
        self.add(Kind::Operation(Operation::new(op, arguments, &[])), &[]);
    }

    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        let ty = self
            .context
            .types
            .part(self.type_of(composite), index)
            .expect("only a composite has parts");
        self.operation(Operation::new(Op::CompositeExtract, &[composite], &[index]), ty)
    }

    /// Collects what `build` appends into a region of its own.
    pub fn region(&mut self, build: impl FnOnce(&mut Self) -> Exit) -> Region {
        let outer = self.open_region();
        let exit = build(self);
        self.close_region(outer, exit)
    }

    /// Starts a nested region, for callers that cannot lend the builder to a closure.
    pub fn open_region(&mut self) -> Suspended {
        Suspended(std::mem::take(&mut self.instructions))
    }

    pub fn close_region(&mut self, outer: Suspended, exit: Exit) -> Region {
        Region { instructions: std::mem::replace(&mut self.instructions, outer.0), exit }
    }
}

/// The unfinished region around the one being built.
#[must_use]
pub struct Suspended(Vec<Instruction>);
