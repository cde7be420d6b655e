//! Appends instructions to a region, folding those whose operands are all constant.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirula_base::Location;

use crate::{
    Context, Exit, Function, Instruction, Kind, Local, Locals, Op, Operation, Region, Scalar,
    TypeId, Value, Values,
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
        let results: smallvec::SmallVec<_> =
            results.iter().map(|&ty| self.locals.types.push(ty)).collect();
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

/// Offers each operation, with its result type, to `replace`, which either appends a substitute
/// and returns its results, or returns `None` to keep the operation.
pub fn replace_operations(
    context: &mut Context,
    function: &mut Function,
    mut replace: impl FnMut(&mut Builder, &Operation, Option<TypeId>) -> Option<Values>,
) {
    let mut builder = Builder::new(context, &mut function.locals);
    replace_in(&mut builder, &mut function.body, &mut FxHashMap::default(), &mut replace);
}

fn replace_in(
    builder: &mut Builder,
    region: &mut Region,
    substitutes: &mut FxHashMap<Local, Value>,
    replace: &mut impl FnMut(&mut Builder, &Operation, Option<TypeId>) -> Option<Values>,
) {
    fn substitute(value: &mut Value, substitutes: &FxHashMap<Local, Value>) {
        *value = value.local().and_then(|local| substitutes.get(&local).copied()).unwrap_or(*value);
    }
    let Region { instructions, mut exit } = std::mem::take(region);
    let outer = builder.open_region();
    for mut instruction in instructions {
        instruction.kind.operands_mut().for_each(|value| substitute(value, substitutes));
        instruction
            .kind
            .regions_mut()
            .for_each(|inner| replace_in(builder, inner, substitutes, replace));
        builder.location = instruction.location;
        let ty = instruction.results.first().map(|&result| builder.locals.types[result]);
        let results = match &instruction.kind {
            Kind::Operation(operation) => replace(builder, operation, ty).or_else(|| {
                Some(smallvec![Value::Constant(builder.context.fold(operation, ty?)?)])
            }),
            _ => None,
        };
        match results {
            Some(results) => substitutes.extend(instruction.results.into_iter().zip(results)),
            None => builder.push(instruction),
        }
    }
    exit.operands_mut().iter_mut().for_each(|value| substitute(value, substitutes));
    *region = builder.close_region(outer, exit);
}
