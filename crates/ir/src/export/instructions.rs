//! Operations, calls and opaque instructions, and the few places where SPIR-V is stricter than the IR.

use spirula_base::{Error, Index, Result};
use spirula_spirv::grammar::Kind as Operand;
use spirula_spirv::{Id, Opcode, PackedVectorFormat, StorageClass};

use super::flow::Writer;
use crate::op::{Piece, Spirv};
use crate::reach::Item;
use crate::{
    ConstantKind, Instruction, Kind, Op, OpaqueOperand, Operation, Scalar, StringId, Type, TypeId,
    Value,
};

/// Refuses the operations that only the CPU engines have, which lowering brings in.
pub(super) fn check_spelling(instruction: &Instruction) -> Result<()> {
    match instruction.kind {
        Kind::Operation(Operation { op, .. })
            if matches!(op.row().spirv, Spirv::None) && packed_dot_opcode(op).is_none() =>
        {
            Err(Error::unsupported(format!("{op} cannot be written in SPIR-V")))
        }
        _ => Ok(()),
    }
}

fn packed_dot_opcode(op: Op) -> Option<Opcode> {
    match op {
        Op::DotS8 => Some(Opcode::SDot),
        Op::DotU8 => Some(Opcode::UDot),
        Op::DotSU8 => Some(Opcode::SUDot),
        _ => None,
    }
}

impl Writer<'_, '_> {
    pub fn type_of(&self, value: Value) -> TypeId {
        self.function.locals.type_of(&self.exporter.context, value)
    }

    pub fn value(&mut self, value: Value) -> Id {
        match value {
            Value::Local(local) => self.locals[local],
            Value::Global(global) => {
                let id = self.exporter.item(Item::Global(global));
                self.exporter.variables[self.id].push(id);
                id
            }
            Value::Constant(id) => {
                let constant = &self.exporter.context.constants[id];
                match (&constant.kind, self.exporter.context.types.pointee(constant.ty)) {
                    (
                        &ConstantKind::Scalar(bits),
                        Some((StorageClass::PhysicalStorageBuffer, _)),
                    ) => self.address(constant.ty, bits),
                    _ => self.exporter.item(Item::Constant(id)),
                }
            }
        }
    }

    /// SPIR-V has no constants of physical pointers.
    fn address(&mut self, ty: TypeId, bits: u64) -> Id {
        let context = &mut self.exporter.context;
        let word = context.types.of(Scalar::I32);
        let halves = [bits, bits >> 32].map(|half| context.constant(word, half)).to_vec();
        let pair = context.types.vector(word, 2);
        let pair = context.constants.intern(pair, ConstantKind::Composite(halves));
        let pair = self.exporter.item(Item::Constant(pair));
        self.compute(Opcode::Bitcast, ty, &[pair])
    }

    #[inline(never)]
    pub fn instruction(&mut self, instruction: &Instruction) {
        let result = instruction.results.first().copied();
        let ty = match result {
            Some(result) => self.function.locals.types[result],
            None => self.exporter.context.types.intern(Type::Void),
        };
        let (id, decorations) = match &instruction.kind {
            Kind::Operation(operation) => {
                (self.operation(operation, ty), &operation.decorations[..])
            }
            Kind::Call { function, arguments } => {
                let mut words = vec![self.exporter.functions[*function]];
                words.extend(arguments.iter().map(|&argument| self.value(argument)));
                (self.spell(Opcode::FunctionCall, ty, &words), &[][..])
            }
            Kind::Opaque(opaque) => {
                let words = opaque.operands.iter().map(|&operand| match operand {
                    OpaqueOperand::Value(value) => self.value(value),
                    _ => self.exporter.operand(operand),
                });
                let words: Vec<_> = words.collect();
                (self.spell(opaque.opcode, ty, &words), &opaque.decorations[..])
            }
            _ => return,
        };
        if let Some((result, id)) = result.zip(id) {
            self.define(result, id);
            self.exporter.decorate_all(&[id], decorations);
        }
    }

    /// Adds an instruction, with a result if the grammar gives it one.
    fn spell(&mut self, opcode: Opcode, ty: TypeId, words: &[u32]) -> Option<Id> {
        let first = opcode.row().and_then(|row| row.operands.first());
        if first.is_some_and(|slot| slot.kind == Operand::IdResultType) {
            return Some(self.compute(opcode, ty, words));
        }
        self.add(opcode, words);
        None
    }

    fn operation(&mut self, operation: &Operation, ty: TypeId) -> Option<Id> {
        if operation.op == Op::Variable {
            return Some(self.local_variable(operation.arguments.first().copied(), ty));
        }
        let words = self.operands(operation);
        let extended = |this: &mut Self, set, start: &[u32]| {
            let words = [&[this.exporter.set(set)], start, &words].concat();
            this.compute(Opcode::ExtInst, ty, &words)
        };
        Some(match operation.op.row().spirv {
            Spirv::Core(opcode) => return self.core(opcode, operation, ty, &words),
            Spirv::Glsl(instruction) => extended(self, "GLSL.std.450", &[instruction.0]),
            Spirv::BuiltIn(_) => self.input(operation.op, ty),
            Spirv::DebugPrintf => {
                let format = OpaqueOperand::String(StringId::new(operation.literals[0] as usize));
                let format = self.exporter.operand(format);
                extended(self, "NonSemantic.DebugPrintf", &[1, format])
            }
            Spirv::None => self.packed_dot(operation.op, ty, &words),
        })
    }

    fn operands(&mut self, operation: &Operation) -> Vec<u32> {
        let Some(Ok(pieces)) = operation.pieces() else {
            return operation.arguments.iter().map(|&argument| self.value(argument)).collect();
        };
        let word = |(_, piece)| match piece {
            Piece::Argument(argument) => self.value(argument),
            Piece::Literal(word) => word,
        };
        pieces.into_iter().map(word).collect()
    }

    fn core(
        &mut self,
        opcode: Opcode,
        operation: &Operation,
        ty: TypeId,
        words: &[u32],
    ) -> Option<Id> {
        let first = operation.arguments.first().map(|&first| self.type_of(first));
        let types = &self.exporter.context.types;
        let scalar = |ty| types.scalar(types.component(ty));
        let converts = matches!(operation.op, Op::UConvert | Op::SConvert | Op::FConvert);
        Some(match operation.op {
            op if first == Some(ty)
                && (converts || matches!(op, Op::CopyLogical | Op::Bitcast)) =>
            {
                self.compute(Opcode::CopyObject, ty, words)
            }
            _ if converts && first.and_then(scalar) == scalar(ty) => {
                self.compute(Opcode::Bitcast, ty, words)
            }
            Op::UConvert | Op::ConvertFToU => {
                let unsigned = self.unsigned(ty);
                let result = self.compute(opcode, unsigned, words);
                self.retype(result, unsigned, ty)
            }
            Op::UDiv | Op::UMod => {
                let unsigned = self.unsigned(ty);
                let [a, b] = [0, 1].map(|index| {
                    self.retype(words[index], self.type_of(operation.arguments[index]), unsigned)
                });
                let result = self.compute(opcode, unsigned, &[a, b]);
                self.retype(result, unsigned, ty)
            }
            _ => return self.spell(opcode, ty, words),
        })
    }

    fn unsigned(&mut self, ty: TypeId) -> TypeId {
        let types = &mut self.exporter.context.types;
        types.scalar(types.component(ty)).map_or(ty, |scalar| types.shaped_like(ty, scalar))
    }

    fn retype(&mut self, id: Id, from: TypeId, to: TypeId) -> Id {
        if from == to { id } else { self.compute(Opcode::Bitcast, to, &[id]) }
    }

    /// Without an argument, the variable starts undefined.
    fn local_variable(&mut self, initial: Option<Value>, ty: TypeId) -> Id {
        let is_plain = |value: Value| {
            let is_pointer = self.exporter.context.types.pointee(self.type_of(value)).is_some();
            self.loops == 0 && value.constant().is_some() && !is_pointer
        };
        let (is_plain, initial) = (initial.is_some_and(is_plain), initial.map(|it| self.value(it)));
        let variable = self.variable(ty, initial.filter(|_| is_plain));
        if let Some(initial) = initial.filter(|_| !is_plain) {
            self.add(Opcode::Store, &[variable, initial]);
        }
        variable
    }

    fn input(&mut self, op: Op, ty: TypeId) -> Id {
        let unsigned = self.unsigned(ty);
        let exporter = &mut *self.exporter;
        let pointer = exporter.context.types.pointer(StorageClass::Input, unsigned);
        let new = || (super::next(&mut exporter.bound), pointer);
        let (variable, _) = *exporter.inputs.entry(op).or_insert_with(new);
        exporter.variables[self.id].push(variable);
        let value = self.compute(Opcode::Load, unsigned, &[variable]);
        self.retype(value, unsigned, ty)
    }

    fn packed_dot(&mut self, op: Op, ty: TypeId, words: &[u32]) -> Id {
        let opcode = packed_dot_opcode(op).expect("every operation has a spelling by now");
        let (unsigned, format) = (self.unsigned(ty), PackedVectorFormat::PackedVectorFormat4x8Bit);
        let result = self.compute(opcode, unsigned, &[words[0], words[1], format.0]);
        self.retype(result, unsigned, ty)
    }
}
