//! Repairs uses of a value outside the region that defines it, which dominance allows in SPIR-V.
//!
//! Such a value passes through a variable. An access chain is built again instead, so that every
//! pointer still shows what it points into.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirula_base::{Index, IndexVec, Location, Result};
use spirula_spirv::{Opcode, StorageClass};

use super::tidy::statement;
use crate::op::Spirv;
use crate::{
    Context, Function, Instruction, Kind, Local, Locals, Op, Operation, Region, Value, limits,
};

struct Repair<'a> {
    context: &'a mut Context,
    locals: &'a mut Locals,
    visible: IndexVec<Local, bool>,
    /// The instructions that derive a pointer from another, as they first were.
    chains: FxHashMap<Local, Kind>,
    variables: FxHashMap<Local, Local>,
    prologue: Vec<Instruction>,
}

pub(super) fn repair(context: &mut Context, function: &mut Function) -> Result<()> {
    let mut repair = Repair {
        context,
        visible: function.locals.types.table(false),
        locals: &mut function.locals,
        chains: FxHashMap::default(),
        variables: FxHashMap::default(),
        prologue: Vec::new(),
    };
    function.parameters.iter().for_each(|&parameter| repair.visible[parameter] = true);
    repair.region(&mut function.body, 0)?;
    if !repair.variables.is_empty() {
        add_stores(&mut function.body, &repair.variables);
        function.body.instructions.splice(..0, repair.prologue);
    }
    Ok(())
}

impl Repair<'_> {
    fn region(&mut self, region: &mut Region, depth: u64) -> Result<()> {
        let mut location = Location::default();
        for mut instruction in std::mem::take(&mut region.instructions) {
            location = instruction.location;
            self.operands(&mut instruction, depth, &mut region.instructions)?;
            for inner in instruction.kind.regions_mut() {
                self.region(inner, depth + 1)?;
            }
            region.instructions.push(instruction);
        }
        for operand in region.exit.operands_mut() {
            *operand = self.reach(*operand, location, 0, &mut region.instructions);
        }
        for &result in region.instructions.iter().flat_map(|instruction| &instruction.results) {
            if result.index() < self.visible.len() {
                self.visible[result] = false;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn operands(
        &mut self,
        instruction: &mut Instruction,
        depth: u64,
        out: &mut Vec<Instruction>,
    ) -> Result<()> {
        let location = instruction.location;
        limits::NESTING.check(depth).map_err(|error| self.context.locate(error, location))?;
        if let Some(&result) = instruction.results.first() {
            self.visible[result] = true;
            let is_pointer = self.context.types.pointee(self.locals.types[result]).is_some();
            if depth > 0 && is_pointer && derives_pointer(&instruction.kind) {
                self.chains.insert(result, instruction.kind.clone());
            }
        }
        for operand in instruction.kind.operands_mut() {
            *operand = self.reach(*operand, location, 0, out);
        }
        Ok(())
    }

    /// A value that equals `value` and is visible at the end of `out`.
    fn reach(
        &mut self,
        value: Value,
        at: Location,
        links: u64,
        out: &mut Vec<Instruction>,
    ) -> Value {
        let Some(local) = value.local().filter(|&local| !self.visible[local]) else { return value };
        let kind = match self.chains.get(&local).filter(|_| links < limits::TYPE_DEPTH.most) {
            Some(chain) => {
                let mut chain = chain.clone();
                for (index, operand) in chain.operands_mut().enumerate() {
                    // Only the base can be a pointer.
                    let links = if index == 0 { links + 1 } else { u64::MAX };
                    *operand = self.reach(*operand, at, links, out);
                }
                chain
            }
            None => Kind::Operation(Operation::new(Op::Load, &[self.variable(local, at)], &[])),
        };
        let result = self.locals.types.push(self.locals.types[local]);
        out.push(Instruction { results: smallvec![result], kind, location: at });
        Value::Local(result)
    }

    fn variable(&mut self, local: Local, location: Location) -> Value {
        Value::Local(*self.variables.entry(local).or_insert_with(|| {
            let ty = self.context.types.pointer(StorageClass::Function, self.locals.types[local]);
            let variable = self.locals.types.push(ty);
            let kind = Kind::Operation(Operation::new(Op::Variable, &[], &[]));
            self.prologue.push(Instruction { results: smallvec![variable], kind, location });
            variable
        }))
    }
}

fn derives_pointer(kind: &Kind) -> bool {
    let opcode = match kind {
        Kind::Operation(operation) => operation.op.row().spirv,
        Kind::Opaque(opaque) => Spirv::Core(opaque.opcode),
        _ => return false,
    };
    matches!(
        opcode,
        Spirv::Core(
            Opcode::AccessChain
                | Opcode::InBoundsAccessChain
                | Opcode::PtrAccessChain
                | Opcode::CopyObject
                | Opcode::ImageTexelPointer
        )
    )
}

fn add_stores(region: &mut Region, variables: &FxHashMap<Local, Local>) {
    for mut instruction in std::mem::take(&mut region.instructions) {
        instruction.kind.regions_mut().for_each(|inner| add_stores(inner, variables));
        let store = instruction.results.first().and_then(|&result| {
            let arguments = [*variables.get(&result)?, result].map(Value::Local);
            let store = Kind::Operation(Operation::new(Op::Store, &arguments, &[]));
            Some(statement(store, instruction.location))
        });
        region.instructions.push(instruction);
        region.instructions.extend(store);
    }
}
