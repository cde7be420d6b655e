//! Simplifies operations and conditions in one walk, and computes each pure value once.
//!
//! A value is reused wherever it is visible. Tangled operations are never merged or moved.

mod bounds;
mod control;
mod identities;
mod sums;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::smallvec;
use spirula_base::Index;
use spirula_ir::op::Effects;
use spirula_ir::{
    Builder, Context, Exit, Function, Instruction, Kind, Label, Local, Op, Operation, Region,
    TypeId, Value,
};
use spirula_spirv::StorageClass;

use crate::rename::Substitution;

pub fn simplify(context: &mut Context, function: &mut Function) {
    let mut simplifier = Simplifier {
        builder: Builder::new(context, &mut function.locals),
        substitution: Substitution::default(),
        visible: IndexMap::default(),
        positions: Vec::new(),
        left: FxHashSet::default(),
    };
    simplifier.region(&mut function.body);
}

struct Simplifier<'a> {
    builder: Builder<'a>,
    substitution: Substitution,
    /// The pure operations whose results are visible, with the innermost region's last.
    visible: IndexMap<(Operation, TypeId), Local, FxBuildHasher>,
    /// Where each local was put in `visible`.
    positions: Vec<usize>,
    /// The loops and scopes that some break leaves.
    left: FxHashSet<Label>,
}

impl Simplifier<'_> {
    fn region(&mut self, region: &mut Region) {
        let (outer, visible) = (self.builder.open_region(), self.visible.len());
        let exit = self.append(std::mem::take(region));
        self.visible.truncate(visible);
        *region = self.builder.close_region(outer, exit);
    }

    /// Appends a region's instructions to the open one, and gives the exit that they reach.
    fn append(&mut self, Region { instructions, mut exit }: Region) -> Exit {
        for mut instruction in instructions {
            self.substitution.apply(&mut instruction);
            self.builder.location = instruction.location;
            if matches!(instruction.kind, Kind::Operation(_)) {
                self.operation(instruction);
            } else if let Some(exit) = self.construct(instruction) {
                return exit;
            }
        }
        self.substitution.apply_to_exit(&mut exit);
        if let Exit::Break(label, _) = exit {
            self.left.insert(label);
        }
        exit
    }

    fn operation(&mut self, instruction: Instruction) {
        match (instruction.results.first(), instruction.kind) {
            (Some(&result), Kind::Operation(operation)) if self.is_pure(&operation) => {
                let value = self.value(operation, self.builder.locals.types[result], Some(result));
                if value != Value::Local(result) {
                    self.substitution.bind(result, value);
                }
            }
            (_, kind) => self.builder.push(Instruction { kind, ..instruction }),
        }
    }

    /// Whether the result depends on nothing but the arguments and the invocation.
    fn is_pure(&self, operation: &Operation) -> bool {
        if operation.op != Op::Load {
            return operation.op.row().effects == Effects::None;
        }
        let pointer = self.builder.type_of(operation.arguments[0]);
        let pointee = self.builder.context.types.pointee(pointer);
        matches!(pointee, Some((StorageClass::PushConstant | StorageClass::Uniform, _)))
    }

    /// The simplest value that equals a pure operation. If it is new, it is `result` or a new local.
    fn value(&mut self, mut operation: Operation, ty: TypeId, result: Option<Local>) -> Value {
        if operation.op.row().commutative {
            // Constants sort after locals.
            operation.arguments.sort_unstable();
        }
        if let Some(scalar) = self.builder.context.types.scalar(ty)
            && operation.decorations.is_empty()
        {
            let folded = self.builder.context.fold(&operation, ty).map(Value::Constant);
            if let Some(value) = folded.or_else(|| self.identity(&operation, ty, scalar)) {
                return value;
            }
        }
        let entry = self.visible.entry((operation, ty));
        let position = entry.index();
        Value::Local(*entry.or_insert_with_key(|(operation, _)| {
            let local = result.unwrap_or_else(|| self.builder.locals.types.push(ty));
            let (kind, location) = (Kind::Operation(operation.clone()), self.builder.location);
            self.builder.push(Instruction { results: smallvec![local], kind, location });
            self.positions.resize(self.builder.locals.types.len(), usize::MAX);
            self.positions[local.index()] = position;
            local
        }))
    }

    fn emit(&mut self, op: Op, ty: TypeId, arguments: &[Value]) -> Value {
        self.value(Operation::new(op, arguments, &[]), ty, None)
    }

    fn emit_with_constant(&mut self, op: Op, value: Value, constant: u64) -> Value {
        let ty = self.builder.type_of(value);
        let constant = self.builder.constant(ty, constant);
        self.emit(op, ty, &[value, constant])
    }

    fn bits(&self, value: Value) -> Option<u64> {
        value.bits(self.builder.context)
    }

    /// The pure, undecorated operation that gives `value`.
    fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        let position = *self.positions.get(value.local()?.index())?;
        let ((operation, _), _) = self.visible.get_index(position)?;
        operation.decorations.is_empty().then_some((operation.op, &operation.arguments))
    }

    /// The operand and the constant, if `value` is `op` of those.
    fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        match self.definition(value)? {
            (found, &[operand, constant]) if found == op => Some((operand, self.bits(constant)?)),
            _ => None,
        }
    }
}
