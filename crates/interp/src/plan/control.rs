//! Plans functions, regions and the constructs that own regions.

use std::mem::{replace, take};

use rustc_hash::FxHashSet;
use spirula_base::Result;
use spirula_ir::{Exit, FunctionId, Instruction, Kind, Local, Locals, Region, TypeId, Value};

use super::planner::{Frame, Planner, Registers, Signature, Target};
use super::slots::Allocator;
use super::{Action, Arms, Block, Move, Register};

impl Planner<'_> {
    /// No function is recursive, so each needs just one set of parameters and results.
    pub fn declare_functions(&mut self) -> Result<()> {
        for function in self.program.module.functions.values() {
            let types = types_of(&function.locals, &function.parameters);
            let parameters = self.allocate(types, Allocator::permanent)?;
            let registers = self.allocate([function.result], Allocator::permanent)?;
            let returns = Target { join: self.join(), registers };
            self.signatures.push(Signature { parameters, returns });
        }
        Ok(())
    }

    pub fn function(&mut self, id: FunctionId) -> Result<Block> {
        let function = &self.program.module.functions[id];
        let Signature { parameters, returns } = self.signatures[id].clone();
        self.frame = Frame::new(self.program, id);
        self.bind(&function.parameters, &parameters);
        let block = self.block(&function.body, &returns)?;
        self.allocator.finish_function();
        Ok(block)
    }

    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Result<Registers> {
        let Signature { parameters, returns } = self.signatures[function].clone();
        self.copy(arguments, &parameters)?;
        self.emit(Action::Call { function, end: returns.join });
        // The next call would overwrite the function's own.
        Ok(returns.registers.iter().map(|&from| self.duplicate(from)).collect())
    }

    fn block(&mut self, region: &Region, yields: &Target) -> Result<Block> {
        let (outer_steps, location) = (take(&mut self.frame.steps), self.frame.location);
        for instruction in &region.instructions {
            self.frame.location = instruction.location;
            let results = self.instruction(instruction)?;
            self.bind(&instruction.results, &results);
        }
        self.frame.location = location;
        let Target { join, registers } = match region.exit {
            Exit::Yield(_) => yields,
            Exit::Break(label, _) => &self.frame.labels[&label],
            Exit::Return(_) | Exit::Unreachable => &self.signatures[self.frame.function].returns,
        }
        .clone();
        let values = match region.exit {
            Exit::Unreachable => {
                let count =
                    self.reserve(self.program.module.functions[self.frame.function].result)?;
                vec![self.constant(0); count]
            }
            ref exit => self.concatenate(exit.operands().iter().copied())?,
        };
        let moves = self.moves(&values, &registers);
        Ok(Block { steps: replace(&mut self.frame.steps, outer_steps), moves, join })
    }

    /// Plans an instruction, and gives the registers of its results.
    fn instruction(&mut self, instruction: &Instruction) -> Result<Registers> {
        let results = &instruction.results[..];
        match &instruction.kind {
            Kind::Operation(operation) => self.operation(operation, results.first().copied()),
            Kind::Call { function, arguments } => {
                self.reserve(self.program.module.functions[*function].result)?;
                self.call(*function, arguments)
            }
            Kind::If { condition, .. } => self.branch(instruction, *condition, vec![(1, 0)]),
            Kind::Switch { selector, cases, .. } => {
                let arms = cases.iter().enumerate();
                let cases =
                    arms.flat_map(|(arm, case)| case.values.iter().map(move |&bits| (bits, arm)));
                self.branch(instruction, *selector, cases.collect())
            }
            Kind::Scope { label, body } => {
                let end = self.target(results)?;
                self.frame.labels.insert(*label, end.clone());
                let body = Box::new(self.block(body, &end)?);
                self.emit(Action::Scope { body, end: end.join });
                Ok(end.registers)
            }
            Kind::Loop { label, parameters, initial, body, .. } => {
                let (end, again) = (self.target(results)?, self.target(parameters)?);
                self.frame.labels.insert(*label, end.clone());
                self.copy(initial, &again.registers)?;
                self.bind(parameters, &again.registers);
                self.allocator.open_loop();
                let body = Box::new(self.block(body, &again)?);
                self.allocator.close_loop();
                self.emit(Action::Loop { body, again: again.join, end: end.join });
                Ok(end.registers)
            }
            Kind::Opaque(_) => unreachable!("nothing in a program is opaque"),
        }
    }

    fn branch(
        &mut self,
        instruction: &Instruction,
        selector: Value,
        mut cases: Vec<(u64, usize)>,
    ) -> Result<Registers> {
        cases.sort_unstable();
        let (selector, end) = (self.register(selector)?, self.target(&instruction.results)?);
        let blocks = instruction.kind.regions().map(|region| self.block(region, &end));
        let arms = Box::new(Arms { blocks: blocks.collect::<Result<_>>()?, cases });
        self.emit(Action::Branch { selector, arms, end: end.join });
        Ok(end.registers)
    }

    fn target(&mut self, locals: &[Local]) -> Result<Target> {
        let registers = self.allocate(types_of(self.frame.locals, locals), Allocator::temporary)?;
        Ok(Target { join: self.join(), registers })
    }

    fn allocate(
        &mut self,
        types: impl IntoIterator<Item = TypeId>,
        new: fn(&mut Allocator) -> Register,
    ) -> Result<Registers> {
        let count: usize = types.into_iter().map(|ty| self.reserve(ty)).sum::<Result<_>>()?;
        Ok((0..count).map(|_| new(&mut self.allocator)).collect())
    }

    /// Shares out `registers` among `locals`.
    fn bind(&mut self, locals: &[Local], mut registers: &[Register]) {
        for &local in locals {
            let count = self.layouts.scalar_count(self.frame.locals.types[local]);
            let (own, rest) = registers.split_at(count as usize);
            self.frame.values.insert(Value::Local(local), own.into());
            registers = rest;
        }
    }

    fn copy(&mut self, values: &[Value], registers: &[Register]) -> Result<()> {
        for (from, &to) in self.concatenate(values.iter().copied())?.into_iter().zip(registers) {
            self.emit(Action::Copy(Move { from, to }));
        }
        Ok(())
    }

    fn duplicate(&mut self, from: Register) -> Register {
        self.define(|to| Action::Copy(Move { from, to }))
    }

    /// A loop may pass its parameters to each other, and then they go by way of copies.
    fn moves(&mut self, sources: &[Register], targets: &[Register]) -> Vec<Move> {
        let written: FxHashSet<_> = targets.iter().collect();
        let mut moves = Vec::new();
        for (&from, &to) in sources.iter().zip(targets).filter(|(from, to)| from != to) {
            let from = if written.contains(&from) { self.duplicate(from) } else { from };
            moves.push(Move { from, to });
        }
        for &Move { from, to } in &moves {
            self.allocator.touch(from);
            self.allocator.touch(to);
        }
        moves
    }
}

fn types_of(all: &Locals, locals: &[Local]) -> impl Iterator<Item = TypeId> {
    locals.iter().map(|&local| all.types[local])
}
