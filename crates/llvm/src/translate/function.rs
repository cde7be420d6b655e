//! Functions: their parameters, blocks, phis and terminators.

use rustc_hash::FxHashMap;
use spirula_base::{Error, IndexVec, Result};
use spirula_spirv::{
    Decoration, FunctionControl, FunctionParameterAttribute, Id, Opcode, StorageClass,
};

use super::builder::{Section, Shape, Ty, Value, literal};
use super::{Role, Translator, unsupported};
use crate::limits;
use crate::tree::{
    Function, GlobalId, Instruction, LocalId, Metadata, Number, Op, Operand, Parameter, Type,
};

/// The function that is being translated.
pub struct Body<'m> {
    pub id: GlobalId,
    pub function: &'m Function,
    pub values: IndexVec<LocalId, Option<Value>>,
    labels: Vec<Id>,
    /// For each block, the phis that take a value from it, with that value.
    outgoing: Vec<Vec<(usize, &'m Operand)>>,
    /// For each phi, its operands so far.
    incoming: FxHashMap<usize, Vec<Id>>,
}

impl<'m> Body<'m> {
    pub fn new(id: GlobalId, function: &'m Function) -> Self {
        let (values, outgoing) =
            (function.locals.table(None), vec![Vec::new(); function.blocks.len()]);
        Self { id, function, values, labels: Vec::new(), outgoing, incoming: FxHashMap::default() }
    }
}

/// The blocks that can be reached, each after those that dominate it.
fn reverse_postorder(function: &Function) -> Vec<usize> {
    let successors = |block| function.successors(block).collect::<Vec<_>>();
    let (mut order, mut is_seen) = (Vec::new(), vec![false; function.blocks.len()]);
    let mut path = vec![(0, successors(0))];
    is_seen[0] = true;
    while let Some((block, waiting)) = path.last_mut() {
        match waiting.pop() {
            Some(next) if !std::mem::replace(&mut is_seen[next], true) => {
                path.push((next, successors(next)))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl<'m> Translator<'m> {
    pub(super) fn function(&mut self, id: GlobalId, role: Role, spirv_id: Id) -> Result<()> {
        let global = &self.module.globals[id];
        let signature = &self.module.types[global.content];
        let (Some(function), &Type::Function { result, is_variadic: false, .. }) =
            (global.definition(), signature)
        else {
            return Err(unsupported("a function with a variable number of arguments"));
        };
        limits::PARAMETERS.check(function.parameters.len() as u64)?;
        self.out.line = self.lines.of(global.spelling);
        self.body = Body::new(id, function);
        let mut types = vec![self.ty(result)?];
        for (index, parameter) in function.parameters.iter().enumerate() {
            types.push(match role {
                Role::EntryPoint => self.kernel_parameter_type(index, parameter)?,
                Role::Callee => self.ty(function.locals[parameter.local].ty)?,
            });
        }
        let signature = self.out.ty(Shape::Function(types.clone()));
        let words = vec![
            self.out.type_id(types[0]),
            spirv_id,
            FunctionControl::None.0,
            self.out.type_id(signature),
        ];
        self.out.push(Section::Functions, Opcode::Function, words);
        self.out.name(spirv_id, &global.name);
        self.body.labels = function.blocks.iter().map(|_| self.out.id()).collect();
        self.out.label = self.body.labels[0];
        for (index, &ty) in types[1..].iter().enumerate() {
            self.parameter(index, ty, role)?;
        }
        self.out.push(Section::Functions, Opcode::Label, vec![self.out.label]);
        self.blocks()?;
        for section in [Section::Variables, Section::Code] {
            let lines = std::mem::take(self.out.section(section));
            self.out.section(Section::Functions).extend(lines);
        }
        self.out.push(Section::Functions, Opcode::FunctionEnd, Vec::new());
        Ok(())
    }

    /// What `!kernel_arg_name` or the like says of a parameter.
    fn described(&self, kind: &str, index: usize) -> Option<&'m str> {
        self.module
            .metadata
            .attached(&self.body.function.attachments, kind)
            .get(index)
            .and_then(Metadata::string)
    }

    /// A pointer has its pointee where the text tells it, so that a job's arrays can be checked.
    fn kernel_parameter_type(&mut self, index: usize, parameter: &Parameter) -> Result<Ty> {
        let (types, own) = (&self.module.types, self.body.function.locals[parameter.local].ty);
        let ty = self.stored_type(own)?;
        let class = match self.out.class(ty) {
            None => return Ok(ty),
            // A pointer without an address space can only be to a buffer.
            Some(StorageClass::Function) if parameter.by_value.is_none() => {
                StorageClass::CrossWorkgroup
            }
            Some(class) => class,
        };
        let names =
            ["kernel_arg_base_type", "kernel_arg_type"].map(|kind| self.described(kind, index));
        let pointee = match (parameter.by_value, types.pointee(own)) {
            (Some(object), _) => Some(self.stored_type(object)?),
            (_, Some(pointee)) => {
                self.stored_type(pointee).ok().filter(|&it| *self.out.shape(it) != Shape::Void)
            }
            _ => names.into_iter().flatten().find_map(|name| self.pointee_named(name)),
        };
        let pointee = pointee.unwrap_or_else(|| self.out.scalar(Number::I8));
        Ok(self.out.ty(Shape::Pointer(class, pointee)))
    }

    fn parameter(&mut self, index: usize, ty: Ty, role: Role) -> Result<()> {
        let Parameter { local, by_value } = self.body.function.parameters[index];
        let (own, mut value) = (&self.body.function.locals[local], Value { id: self.out.id(), ty });
        self.out.push(
            Section::Functions,
            Opcode::FunctionParameter,
            vec![self.out.type_id(ty), value.id],
        );
        let name = self.described("kernel_arg_name", index).filter(|it| !it.is_empty());
        let name = name.or((!own.is_numbered).then_some(&own.name));
        name.into_iter().for_each(|name| self.out.name(value.id, name));
        if let Some(object) = by_value {
            self.ty(object)?;
            self.check_layout(object)?;
        }
        match (by_value, role) {
            (Some(_), Role::EntryPoint) => {
                self.out.decorate(
                    value.id,
                    Decoration::FuncParamAttr,
                    &[FunctionParameterAttribute::ByVal.0],
                );
            }
            (Some(object), Role::Callee) => {
                let object = self.stored_type(object)?;
                let (source, copy) =
                    (self.out.pointing_to(value, object), self.out.variable(object));
                self.out.effect(Opcode::CopyMemory, &[copy.id, source.id]);
                value = copy;
            }
            (None, Role::EntryPoint) => {
                let ty = self.ty(own.ty)?;
                value = self.out.as_loaded(value, ty);
            }
            (None, Role::Callee) => {}
        }
        self.body.values[local] = Some(value);
        Ok(())
    }

    fn blocks(&mut self) -> Result<()> {
        let function = self.body.function;
        let order = reverse_postorder(function);
        for phi in order.iter().flat_map(|&block| function.blocks[block].instructions.clone()) {
            let operation = &function.instructions[phi].operation;
            for pair in operation.operands.chunks(2).filter(|_| operation.op == Op::Phi) {
                let Some(from) = function.block_of(&pair[1]) else { continue };
                // LLVM lists a block once for each edge from it, and SPIR-V once.
                if self.body.outgoing[from].last().is_none_or(|last| last.0 != phi) {
                    self.body.outgoing[from].push((phi, &pair[0]));
                }
            }
        }
        let mut phis = Vec::new();
        for block in order {
            if block > 0 {
                self.out.start_block(self.body.labels[block]);
            }
            for index in function.blocks[block].instructions.clone() {
                let instruction = &function.instructions[index];
                self.locate(instruction);
                if instruction.operation.op == Op::Phi {
                    phis.push((index, self.out.section(Section::Code).len()));
                }
                self.step(block, instruction)
                    .map_err(self.module.at(instruction.operation.span))?;
            }
        }
        for (phi, position) in phis {
            let operands = self.body.incoming.remove(&phi).unwrap_or_default();
            self.out.section(Section::Code)[position].words.extend(operands);
        }
        Ok(())
    }

    fn step(&mut self, block: usize, instruction: &'m Instruction) -> Result<()> {
        self.pointers.check(self.body.id, &instruction.operation)?;
        if instruction.operation.op.is_terminator() {
            self.terminator(block, instruction)?;
        } else if let (Some(value), Some(result)) =
            (self.instruction(instruction)?, instruction.result)
        {
            self.body.values[result] = Some(value);
        }
        limits::OUTPUT_WORDS.check(self.out.word_count)
    }

    fn label(&self, operand: &Operand) -> Result<Id> {
        let block = self.body.function.block_of(operand).filter(|&block| block > 0);
        block
            .map(|block| self.body.labels[block])
            .ok_or_else(|| Error::invalid("nothing may branch to the first block"))
    }

    /// The values of the next block's phis are worked out here, since that may take instructions.
    fn terminator(&mut self, block: usize, instruction: &'m Instruction) -> Result<()> {
        for (phi, operand) in std::mem::take(&mut self.body.outgoing[block]) {
            let value = self.value(operand)?;
            self.body.incoming.entry(phi).or_default().extend([value.id, self.out.label]);
        }
        let operation = &instruction.operation;
        let (opcode, words) = match (&operation.op, &operation.operands[..]) {
            (Op::Return, []) => (Opcode::Return, vec![]),
            (Op::Return, [value]) => (Opcode::ReturnValue, vec![self.value(value)?.id]),
            (Op::Branch, [target]) => (Opcode::Branch, vec![self.label(target)?]),
            (Op::Branch, [_, yes, no]) if yes.local() == no.local() => {
                (Opcode::Branch, vec![self.label(yes)?])
            }
            (Op::Branch, [test, yes, no]) => (
                Opcode::BranchConditional,
                vec![self.value(test)?.id, self.label(yes)?, self.label(no)?],
            ),
            (Op::Switch, [selector, default, cases @ ..]) => {
                limits::MEMBERS.check(cases.len() as u64 / 2)?;
                let selector = self.narrow(selector)?;
                let selector = self.out.widened(selector, false);
                let mut words = vec![selector.id, self.label(default)?];
                for case in cases.chunks(2) {
                    words.extend(literal(
                        self.out.number(selector.ty),
                        case[0].unsigned().unwrap_or(0),
                    ));
                    words.push(self.label(&case[1])?);
                }
                (Opcode::Switch, words)
            }
            _ => (Opcode::Unreachable, vec![]),
        };
        self.out.effect(opcode, &words);
        Ok(())
    }
}
