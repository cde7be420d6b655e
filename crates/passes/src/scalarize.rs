//! Splits every composite value into its leaves: the scalars and pointers that it holds.

use std::mem;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirula_ir::{
    Builder, ConstantId, Context, Exit, Function, Instruction, Kind, Layouts, Local, Op, Operation,
    Placed, Region, Type, TypeId, Value, Values,
};
use spirula_spirv::MemoryAccess;

pub fn scalarize(context: &mut Context, function: &mut Function) {
    let types = context.types.clone();
    let mut scalarizer = Scalarizer {
        builder: Builder::new(context, &mut function.locals),
        layouts: Layouts::new(&types),
        leaves: FxHashMap::default(),
        pointees: FxHashMap::default(),
    };
    scalarizer.region(&mut function.body);
}

struct Scalarizer<'a> {
    builder: Builder<'a>,
    layouts: Layouts<'a>,
    /// What replaces a local, in the order of its parts. One that is not here stays.
    leaves: FxHashMap<Local, Values>,
    /// What access chains point to: the type alone does not say how a matrix lies.
    pointees: FxHashMap<Local, Placed>,
}

/// Where one leaf lies in a composite.
struct Leaf {
    ty: TypeId,
    offset: u64,
    path: SmallVec<[u32; 4]>,
}

impl Scalarizer<'_> {
    fn region(&mut self, region: &mut Region) {
        let Region { instructions, mut exit } = mem::take(region);
        let outer = self.builder.open_region();
        instructions.into_iter().for_each(|instruction| self.instruction(instruction));
        if let Exit::Yield(values) | Exit::Break(_, values) = &mut exit {
            *values = self.split(values);
        }
        *region = self.builder.close_region(outer, exit);
    }

    fn instruction(&mut self, mut instruction: Instruction) {
        self.builder.location = instruction.location;
        if let Kind::Operation(operation) = &instruction.kind
            && let Some(leaves) = self.operation(operation, instruction.results.first().copied())
        {
            self.leaves.extend(instruction.results.first().map(|&result| (result, leaves)));
            return;
        }
        if let Kind::Loop { parameters, initial, .. } = &mut instruction.kind {
            *initial = self.split(initial);
            *parameters = self.define(parameters);
        } else {
            instruction.kind.operands_mut().for_each(|value| *value = self.split(&[*value])[0]);
        }
        instruction.kind.regions_mut().for_each(|inner| self.region(inner));
        instruction.results = self.define(&instruction.results);
        self.builder.push(instruction);
    }

    /// Appends what replaces an operation and gives its leaves, unless it is scalar already.
    fn operation(&mut self, operation: &Operation, result: Option<Local>) -> Option<Values> {
        let ty = result.map(|result| self.builder.locals.types[result]);
        let Operation { op, arguments, literals, .. } = operation;
        match op {
            Op::AccessChain | Op::PtrAccessChain => self.follow_chain(operation, result?),
            Op::Variable if !arguments.is_empty() => {
                return Some(self.variable(operation, result?));
            }
            _ => {}
        }
        let mut types = arguments.iter().map(|&value| self.builder.type_of(value)).chain(ty);
        if types.all(|ty| self.is_leaf(ty)) {
            return None;
        }
        Some(match op {
            Op::CompositeConstruct => self.split(arguments),
            Op::CompositeExtract => self.extract(arguments[0], literals),
            Op::CompositeInsert => {
                let (part, mut whole) = (self.split(&arguments[..1]), self.split(&arguments[1..]));
                whole[self.span(ty?, literals)].copy_from_slice(&part);
                whole
            }
            Op::Load => self.load(operation),
            Op::Store => self.store(operation, |_, _| true),
            Op::DebugPrintf => self.print(operation),
            Op::GroupNonUniformBallot | Op::WorkgroupId | Op::NumWorkgroups => {
                let whole = Operation { arguments: self.split(arguments), ..operation.clone() };
                let whole = self.builder.operation(whole, ty?);
                let count = self.builder.context.types.part_count(ty?)?;
                (0..count).map(|index| self.builder.extract(whole, index)).collect()
            }
            _ => self.componentwise(operation, ty?),
        })
    }

    /// One operation for each leaf. A scalar argument serves them all.
    fn componentwise(&mut self, operation: &Operation, ty: TypeId) -> Values {
        let arguments: Vec<_> = operation.arguments.iter().map(|&v| self.split(&[v])).collect();
        let leaves = self.leaves_of(ty.into()).into_iter().enumerate();
        let component = |(index, leaf): (usize, Leaf)| {
            let arguments = arguments.iter().map(|leaves| leaves[index % leaves.len()]).collect();
            self.builder.operation(Operation { arguments, ..operation.clone() }, leaf.ty)
        };
        leaves.map(component).collect()
    }

    fn extract(&mut self, composite: Value, path: &[u32]) -> Values {
        let span = self.span(self.builder.type_of(composite), path);
        match composite.local().and_then(|local| self.leaves.get(&local)) {
            Some(leaves) => leaves[span].into(),
            None => self.split(&[composite])[span].into(),
        }
    }

    fn print(&mut self, operation: &Operation) -> Values {
        let mut operation = operation.clone();
        for argument in &mut operation.arguments {
            let (ty, leaves) = (self.builder.type_of(*argument), self.split(&[*argument]));
            let construct = Kind::Operation(Operation::new(Op::CompositeConstruct, &leaves, &[]));
            *argument =
                if self.is_leaf(ty) { leaves[0] } else { self.builder.add(construct, &[ty])[0] };
        }
        self.builder.add(Kind::Operation(operation), &[])
    }

    fn variable(&mut self, operation: &Operation, result: Local) -> Values {
        let empty = Operation { arguments: Values::new(), ..operation.clone() };
        let (results, location) = (smallvec![result], self.builder.location);
        self.builder.push(Instruction { results, kind: Kind::Operation(empty), location });
        let store = Operation::new(Op::Store, &[Value::Local(result), operation.arguments[0]], &[]);
        self.store(&store, |context, leaf| leaf.bits(context) != Some(0));
        smallvec![Value::Local(result)]
    }

    fn load(&mut self, operation: &Operation) -> Values {
        let accesses = self.accesses(operation, |_, _| true);
        let mut leaves: Values = smallvec![operation.arguments[0]; accesses.len()];
        for (index, ty, load) in accesses {
            leaves[index] = self.builder.operation(load, ty);
        }
        leaves
    }

    /// Stores the leaves that are `wanted`.
    fn store(&mut self, operation: &Operation, wanted: impl Fn(&Context, Value) -> bool) -> Values {
        let leaves = self.split(&operation.arguments[1..2]);
        let wanted = |context: &Context, index: usize| wanted(context, leaves[index]);
        for (index, _, mut store) in self.accesses(operation, wanted) {
            store.arguments[1] = leaves[index];
            self.builder.add(Kind::Operation(store), &[]);
        }
        Values::new()
    }

    /// Appends a pointer to each `wanted` leaf of a load or a store. Gives, in address order,
    /// each one's index, its type, and the access as it is through that pointer.
    fn accesses(
        &mut self,
        access: &Operation,
        wanted: impl Fn(&Context, usize) -> bool,
    ) -> Vec<(usize, TypeId, Operation)> {
        let base = self.split(&access.arguments[..1])[0];
        let types = &self.builder.context.types;
        let (class, _) = types.pointee(self.builder.type_of(base)).expect("a pointer is accessed");
        let leaves = self.leaves_of(self.pointee(access.arguments[0])).into_iter().enumerate();
        let mut leaves: Vec<_> =
            leaves.filter(|&(index, _)| wanted(self.builder.context, index)).collect();
        leaves.sort_by_key(|(_, leaf)| leaf.offset);
        let through_pointer = |(index, leaf): (usize, Leaf)| {
            let mut chain: Values = smallvec![base];
            chain.extend(leaf.path.iter().map(|&index| self.builder.u32(index)));
            let pointer = self.builder.context.types.pointer(class, leaf.ty);
            let mut access = access.clone();
            access.arguments[0] = match chain[..] {
                [whole] => whole,
                _ => self.builder.op(Op::AccessChain, pointer, &chain),
            };
            if let [mask, alignment, ..] = &mut access.literals[..]
                && MemoryAccess(*mask).contains(MemoryAccess::Aligned)
            {
                *alignment = 1 << (u64::from(*alignment) | leaf.offset).trailing_zeros().min(31);
            }
            (index, leaf.ty, access)
        };
        leaves.into_iter().map(through_pointer).collect()
    }

    fn follow_chain(&mut self, chain: &Operation, result: Local) {
        let indices = &chain.arguments[if chain.op == Op::AccessChain { 1 } else { 2 }..];
        let pointee = indices.iter().fold(self.pointee(chain.arguments[0]), |whole, index| {
            self.layouts.part(whole, index.bits(self.builder.context).unwrap_or(0) as u32).1
        });
        self.pointees.insert(result, pointee);
    }

    fn pointee(&self, pointer: Value) -> Placed {
        let known = pointer.local().and_then(|local| self.pointees.get(&local).copied());
        known.unwrap_or_else(|| {
            let pointee = self.builder.context.types.pointee(self.builder.type_of(pointer));
            pointee.expect("only a pointer has a pointee").1.into()
        })
    }

    fn is_leaf(&self, ty: TypeId) -> bool {
        self.builder.context.types.scalar(ty).is_some()
    }

    /// The leaves of a type, in the order of its parts.
    fn leaves_of(&self, whole: Placed) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        let mut pending = vec![(whole, 0, SmallVec::new())];
        while let Some((placed, offset, path)) = pending.pop() {
            if self.is_leaf(placed.ty) {
                leaves.push(Leaf { ty: placed.ty, offset, path });
                continue;
            }
            for index in (0..self.parts_with_leaves(placed.ty)).rev() {
                let (within, part) = self.layouts.part(placed, index);
                let path = path.iter().copied().chain([index]).collect();
                pending.push((part, offset.saturating_add(within), path));
            }
        }
        leaves
    }

    /// How many parts to search for leaves: a vast array of empty structs has none.
    fn parts_with_leaves(&self, ty: TypeId) -> u32 {
        let count = self.builder.context.types.part_count(ty);
        count.filter(|_| self.layouts.scalar_count(ty) > 0).unwrap_or(0)
    }

    /// Which of a composite's leaves are those of the part at `path`.
    fn span(&self, mut ty: TypeId, path: &[u32]) -> Range<usize> {
        let types = &self.builder.context.types;
        let count = |ty| self.layouts.scalar_count(ty) as usize;
        let part = |ty, index| types.part(ty, index).expect("the path is verified");
        let mut start = 0;
        for &index in path {
            start += match types[ty] {
                Type::Struct(_) => (0..index).map(|i| count(part(ty, i))).sum(),
                _ => index as usize * count(part(ty, 0)),
            };
            ty = part(ty, index);
        }
        start..start + count(ty)
    }

    /// The leaves of these values, one value after another.
    fn split(&mut self, values: &[Value]) -> Values {
        let mut leaves = Values::new();
        for &value in values {
            match (value, value.local().and_then(|local| self.leaves.get(&local))) {
                (Value::Constant(constant), _) => self.split_constant(constant, &mut leaves),
                (_, Some(known)) => leaves.extend_from_slice(known),
                (_, None) => leaves.push(value),
            }
        }
        leaves
    }

    fn split_constant(&mut self, whole: ConstantId, leaves: &mut Values) {
        let mut pending: SmallVec<[ConstantId; 4]> = smallvec![whole];
        while let Some(constant) = pending.pop() {
            let ty = self.builder.context.constants[constant].ty;
            if self.is_leaf(ty) {
                leaves.push(Value::Constant(constant));
            }
            let parts = (0..self.parts_with_leaves(ty)).rev();
            pending.extend(parts.filter_map(|i| self.builder.context.constant_part(constant, i)));
        }
    }

    /// Locals for the leaves of these results or parameters.
    fn define<List: Default + Extend<Local>>(&mut self, locals: &[Local]) -> List {
        let mut defined = List::default();
        for &local in locals {
            let ty = self.builder.locals.types[local];
            if self.is_leaf(ty) {
                defined.extend([local]);
                continue;
            }
            let leaves = self.leaves_of(ty.into());
            let leaves: Vec<_> =
                leaves.iter().map(|leaf| self.builder.locals.types.push(leaf.ty)).collect();
            self.leaves.insert(local, leaves.iter().copied().map(Value::Local).collect());
            defined.extend(leaves);
        }
        defined
    }
}
