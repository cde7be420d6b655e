//! Plans the primitive operations, apart from those on memory.

use std::ops::Range;

use spirula_base::{Index, Result};
use spirula_ir::op::{Formats, Semantics};
use spirula_ir::{Local, Op, Operation, Scalar, StringId, Tiles, Type, TypeId, Value};
use spirula_runtime::printf::Format;
use spirula_spirv::GroupOperation;

use super::planner::{Planner, Registers};
use super::trail::Role;
use super::{Action, Exchange, Order, Product, Register};
use crate::lanewise::{self, Lanewise};

impl Planner<'_> {
    pub fn operation(&mut self, operation: &Operation, result: Option<Local>) -> Result<Registers> {
        let Operation { op, ref arguments, ref literals, .. } = *operation;
        let nothing = match op {
            Op::Store => self.store(operation),
            Op::AtomicStore => self.atomic(operation).map(drop),
            Op::ControlBarrier | Op::MemoryBarrier => {
                self.emit(Action::Barrier);
                self.note_barrier(arguments);
                Ok(())
            }
            Op::DebugPrintf => self.print(StringId::new(literals[0] as usize), arguments),
            Op::Mark => return self.mark(operation, result),
            _ => return self.value(operation, result.expect("the other operations have results")),
        };
        nothing.map(|()| Registers::default())
    }

    fn value(&mut self, operation: &Operation, result: Local) -> Result<Registers> {
        let Operation { op, ref arguments, ref literals, .. } = *operation;
        let ty = self.frame.locals.types[result];
        self.reserve(ty)?;
        Ok(match (op.row().semantics, op) {
            (Semantics::Scalar, _) => self.componentwise(op, arguments, ty)?,
            (Semantics::Subgroup(combine), _) => self.combine(operation, combine, ty)?,
            (Semantics::Atomic(_), _)
            | (_, Op::AtomicLoad | Op::AtomicExchange | Op::AtomicCompareExchange) => {
                [self.atomic(operation)?].into()
            }
            (_, Op::CompositeConstruct) => self.concatenate(arguments.iter().copied())?.into(),
            (_, Op::CompositeExtract) => self.registers(arguments[0])?
                [self.span(self.type_of(arguments[0]), literals)]
            .into(),
            (_, Op::CompositeInsert) => {
                let mut whole = self.registers(arguments[1])?.to_vec();
                whole[self.span(ty, literals)].copy_from_slice(&self.registers(arguments[0])?);
                whole.into()
            }
            (_, Op::Variable) => {
                let name = self.frame.locals.names.get(&result);
                [self.private_variable(ty, name, arguments.first().copied())?].into()
            }
            (_, Op::AccessChain | Op::PtrAccessChain) => {
                [self.access_chain(op, arguments, result)?].into()
            }
            (_, Op::PointerCast) => self.cast_in(Role::Cast, arguments[0], Some(result))?,
            (_, Op::DeviceAddress) => {
                let pointer = self.register(arguments[0])?;
                [self.define(|result| Action::DeviceAddress { pointer, result })].into()
            }
            (_, Op::Load) => self.load(operation)?,
            (_, Op::ArrayLength) => [self.array_length(arguments[0], literals[0])?].into(),
            (_, Op::GroupNonUniformBallot) => {
                let value = self.register(arguments[1])?;
                (0..4)
                    .map(|word| self.exchange(op, Exchange::Ballot(word), (value, Scalar::I32)))
                    .collect()
            }
            (_, Op::GroupNonUniformShuffle) => {
                let (values, lane) = (self.registers(arguments[1])?, self.register(arguments[2])?);
                let scalar = self.component(ty);
                values
                    .iter()
                    .map(|&value| self.exchange(op, Exchange::Shuffle(lane), (value, scalar)))
                    .collect()
            }
            (_, Op::MultiplyTiles) => self.multiply(operation, ty)?,
            (_, Op::LocalInvocationIndex) => [self.local_index].into(),
            (_, Op::WorkgroupId) => self.plan.workgroup_id.into(),
            (_, Op::NumWorkgroups) => self.group_count.into(),
            _ => return Err(self.unsupported(op)),
        })
    }

    fn componentwise(&mut self, op: Op, arguments: &[Value], ty: TypeId) -> Result<Registers> {
        let operand = self.component(self.type_of(arguments[0]));
        let arguments = arguments.iter().map(|&argument| self.registers(argument));
        let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
        let scalars = self.layouts.scalars(ty);
        let component = |(index, (_, result))| {
            // The condition of a `Select` may be one scalar for all.
            let operands: Vec<_> = arguments.iter().map(|all| all[index % all.len()]).collect();
            self.primitive(op, operand, result, &operands)
        };
        Ok(scalars.into_iter().enumerate().map(component).collect())
    }

    /// Which of the scalars of a `composite` are those of the part at `path`.
    fn span(&self, mut composite: TypeId, path: &[u32]) -> Range<usize> {
        let types = &self.context.types;
        let count = |ty| self.layouts.scalar_count(ty) as usize;
        let mut start = 0;
        for &index in path {
            let part = |index| types.part(composite, index).expect("the verifier checks paths");
            start += match types[composite] {
                Type::Struct(_) => (0..index).map(|earlier| count(part(earlier))).sum(),
                _ => index as usize * count(part(index)),
            };
            composite = part(index);
        }
        start..start + count(composite)
    }

    fn combine(&mut self, operation: &Operation, op: Op, ty: TypeId) -> Result<Registers> {
        let size = self.plan.subgroup_size;
        let cluster = operation.arguments.get(2).and_then(|cluster| cluster.bits(self.context));
        let order = match (GroupOperation(operation.literals[0]), cluster) {
            (GroupOperation::Reduce, _) => Order::Reduce(size),
            (GroupOperation::InclusiveScan, _) => Order::InclusiveScan,
            (GroupOperation::ExclusiveScan, _) => Order::ExclusiveScan,
            (GroupOperation::ClusteredReduce, Some(cluster)) if cluster.is_power_of_two() => {
                Order::Reduce(cluster.min(size as u64) as usize)
            }
            (other, _) => {
                return Err(self.unsupported(format!("this {other}")));
            }
        };
        let scalar = self.component(ty);
        let identity = op.identity(scalar).expect("subgroups combine with functions that have one");
        let values = self.registers(operation.arguments[1])?;
        let exchange =
            || Exchange::Combine { function: meaning(op, scalar, scalar), identity, order };
        Ok(values
            .iter()
            .map(|&value| self.exchange(operation.op, exchange(), (value, scalar)))
            .collect())
    }

    fn exchange(
        &mut self,
        op: Op,
        exchange: Exchange,
        (value, scalar): (Register, Scalar),
    ) -> Register {
        let result = self.define(|result| Action::Subgroup { exchange, value, result });
        self.note_exchange(op, scalar);
        result
    }

    fn multiply(&mut self, operation: &Operation, ty: TypeId) -> Result<Registers> {
        let [a, b, c] = [0, 1, 2].map(|position| self.concatenate([operation.arguments[position]]));
        let (operands, scalar) = ([a?, b?, c?], self.component(ty));
        let tiles = Tiles::read(&operation.literals, operands.each_ref().map(Vec::len))
            .expect("the verifier reads them");
        let results: Vec<_> = operands[2].iter().map(|_| self.allocator.temporary()).collect();
        self.emit(Action::Multiply(Box::new(Product {
            tiles,
            scalar,
            operands,
            results: results.clone(),
        })));
        self.note_exchange(Op::MultiplyTiles, scalar);
        Ok(results.into())
    }

    fn print(&mut self, text: StringId, arguments: &[Value]) -> Result<()> {
        let types = arguments.iter().map(|&argument| self.type_of(argument));
        let shapes: Vec<_> =
            types.map(|ty| (self.component(ty), self.layouts.scalar_count(ty) as u32)).collect();
        let format = Format::parse(&self.context.strings[text], &shapes)
            .map_err(|error| self.locate(error))?;
        let scalars = self.concatenate(arguments.iter().copied())?;
        self.plan.notes.shows_schedule = true;
        self.emit(Action::Print { format: Box::new(format), scalars });
        Ok(())
    }
}

pub fn meaning(op: Op, operand: Scalar, result: Scalar) -> Box<dyn Lanewise> {
    lanewise::meaning(op, Formats { result, operand }).expect("its row gives a scalar meaning")
}
