//! The instructions that compute a value from their operands.

use spirula_base::Result;
use spirula_spirv::Opcode;

use super::builder::{Shape, Ty, Value};
use super::types::narrow_pointers;
use super::{Translator, unsupported};
use crate::rounding::Rounding;
use crate::tree::{self, Binary, Cast, Instruction, Op, Operand, Operation};

impl<'m> Translator<'m> {
    /// Any but a terminator. A pointer into a built-in variable has no value.
    pub(super) fn instruction(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let operation = &instruction.operation;
        match operation.op {
            Op::Call => self.call(instruction),
            Op::Alloca(content) => self.allocate(instruction, content).map(Some),
            Op::Load(None) => self.load(instruction).map(Some),
            Op::Store(None) => self.store(instruction).map(|()| None),
            Op::Load(Some(ref atomicity))
            | Op::Store(Some(ref atomicity))
            | Op::Fence(ref atomicity)
            | Op::CompareExchange(ref atomicity)
            | Op::ReadModifyWrite(_, ref atomicity) => {
                self.atomic_instruction(operation, atomicity)
            }
            _ if self.built_in_offset(operation).is_some() => Ok(None),
            _ => self.operation(operation, Rounding::of(self.module, instruction, "")).map(Some),
        }
    }

    /// An instruction, or a constant expression.
    pub(super) fn operation(
        &mut self,
        operation: &'m Operation,
        rounding: Rounding,
    ) -> Result<Value> {
        let ty = self.ty(operation.ty)?;
        Ok(match (&operation.op, &operation.operands[..]) {
            (Op::Phi, _) => self.out.op(Opcode::Phi, ty, &[]),
            (Op::GetElementPtr(source), [base, indices @ ..]) => {
                self.element_pointer(*source, base, indices)?
            }
            (Op::Cast(cast), [value]) => self.cast(*cast, rounding, value, ty)?,
            (Op::Freeze, [Operand { value: tree::Value::Undefined, .. }]) => self.out.null(ty),
            (Op::Freeze, [value]) => self.value(value)?,
            (
                Op::Binary(op @ (Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem)),
                [a, b],
            ) => {
                let (a, b) = (self.narrow(a)?, self.value(b)?);
                self.out.binary(*op, a, b)
            }
            (Op::ShuffleVector, [a, b, mask]) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                let index = |lane| match &mask.value {
                    tree::Value::Aggregate(indices) => indices[lane as usize].unsigned(),
                    tree::Value::Splat(index) => index.unsigned(),
                    _ => mask.unsigned(),
                };
                self.out.shuffle([a, b], &Vec::from_iter((0..self.out.lanes(ty)).map(index)))
            }
            (_, operands) => {
                let values = self.values(operands)?;
                self.on_values(operation, &values, ty)?
            }
        })
    }

    fn on_values(&mut self, operation: &Operation, values: &[Value], ty: Ty) -> Result<Value> {
        Ok(match (&operation.op, values) {
            (Op::Negate, &[value]) => self.out.negate(value),
            (Op::Binary(op), &[a, b]) => self.out.binary(*op, a, b),
            (Op::CompareIntegers(test), &[a, b]) => {
                let [a, b] = [a, b].map(|it| self.out.address(it));
                self.out.compare(*test, a, b)
            }
            (Op::CompareFloats(test), &[a, b]) => self.out.compare_floats(*test, a, b),
            (Op::Select, &[test, yes, no]) => self.out.select(test, yes, no),
            (Op::ExtractElement, &[vector, index]) => self.out.extract_element(vector, index),
            (Op::InsertElement, &[vector, element, index]) => {
                self.out.insert_element(vector, element, index)
            }
            (Op::ExtractValue(path), &[whole]) => {
                let stored = self.stored_type(operation.ty)?;
                let stored = self.out.op_of_words(
                    Opcode::CompositeExtract,
                    stored,
                    &[&[whole.id], &path[..]].concat(),
                );
                self.out.as_loaded(stored, ty)
            }
            (Op::InsertValue(path), &[whole, part]) => {
                let part = self.out.as_stored(part);
                self.out.op_of_words(
                    Opcode::CompositeInsert,
                    ty,
                    &[&[part.id, whole.id], &path[..]].concat(),
                )
            }
            _ => return Err(unsupported("the instruction `va_arg`")),
        })
    }

    /// An operand for what is not done on the widest integers.
    pub(super) fn narrow(&mut self, operand: &'m Operand) -> Result<Value> {
        let value = self.value(operand)?;
        self.check_narrow(value.ty).map(|()| value)
    }

    pub(super) fn check_narrow(&self, ty: Ty) -> Result<()> {
        match self.out.number(ty).bits() {
            ..=64 => Ok(()),
            bits => Err(unsupported(format!("this operation on `i{bits}`"))),
        }
    }

    fn cast(
        &mut self,
        cast: Cast,
        rounding: Rounding,
        operand: &'m Operand,
        ty: Ty,
    ) -> Result<Value> {
        let (value, bits) = (self.any_pointer(operand)?, self.out.number(ty).bits());
        let opcode = match cast {
            Cast::Trunc | Cast::ZExt | Cast::SExt => {
                return Ok(self.out.resize(value, bits, cast == Cast::SExt));
            }
            Cast::Bitcast | Cast::AddressSpace => return self.bitcast(value, ty),
            Cast::PtrToInt | Cast::PtrToAddr => {
                let address = self.out.address(value);
                return Ok(self.out.resize(address, bits, false));
            }
            Cast::IntToPtr if self.module.pointer_bits() == 32 => {
                return Err(narrow_pointers("`inttoptr`"));
            }
            Cast::IntToPtr => {
                let address = self.out.resize(value, 64, false);
                return Ok(self.out.op(Opcode::ConvertUToPtr, ty, &[address]));
            }
            Cast::FpTrunc | Cast::FpExt => Opcode::FConvert,
            Cast::FpToUi => Opcode::ConvertFToU,
            Cast::FpToSi => Opcode::ConvertFToS,
            Cast::UiToFp => Opcode::ConvertUToF,
            Cast::SiToFp => Opcode::ConvertSToF,
        };
        self.check_narrow(value.ty).and(self.check_narrow(ty))?;
        Ok(self.out.convert(opcode, rounding, value, ty))
    }

    fn bitcast(&mut self, value: Value, ty: Ty) -> Result<Value> {
        let (&Shape::Numbers(old, old_lanes), &Shape::Numbers(new, new_lanes)) =
            (self.out.shape(value.ty), self.out.shape(ty))
        else {
            return Ok(self.out.cast_pointer(value, ty));
        };
        if value.ty == ty || old.is_usual() && new.is_usual() {
            return Ok(self.out.reinterpret(value, ty));
        } else if old.bits() * old_lanes > 128 {
            return Err(unsupported(
                "a `bitcast` of more than 128 bits in pieces of unusual width",
            ));
        }
        let lanes = self.out.all_lanes(value);
        let packed = self.out.pack(&lanes);
        let lanes = self.out.unpack(packed, new, new_lanes);
        Ok(self.out.construct(ty, &lanes))
    }
}
