//! Variables, addresses, loads, stores and copies.

use spirula_base::Result;
use spirula_spirv::Opcode;

use super::builder::{BOOL, Builder, Shape, Ty, Value};
use super::{Translator, unsupported};
use crate::limits;
use crate::tree::{Binary, Instruction, IntegerTest, Number, Operand, TypeId};

/// A fill or a move of at most this many bytes is one access, and needs no loop.
const SMALL: u64 = 256;

impl<'m> Translator<'m> {
    pub(super) fn allocate(&mut self, instruction: &Instruction, content: TypeId) -> Result<Value> {
        let mut content = self.stored_type(content)?;
        match instruction.operation.operands.first().map_or(Some(1), Operand::unsigned) {
            Some(0 | 1) => {}
            Some(count) => {
                limits::ARRAY_LENGTH.check(count)?;
                content = self.out.ty(Shape::Array(content, count as u32));
            }
            None => return Err(unsupported("an `alloca` whose size is no constant")),
        }
        let variable = self.out.variable(content);
        let local = instruction.result.map(|it| &self.body.function.locals[it]);
        local
            .into_iter()
            .filter(|it| !it.is_numbered)
            .for_each(|it| self.out.name(variable.id, &it.name));
        self.align(variable, instruction.align.map(|it| it.0));
        Ok(variable)
    }

    /// In bytes, so that it follows LLVM's layout whatever the types are.
    pub(super) fn element_pointer(
        &mut self,
        source: TypeId,
        base: &'m Operand,
        indices: &'m [Operand],
    ) -> Result<Value> {
        if self.module.pointer_bits() == 32 {
            self.ty(source)?;
        }
        let displacement = self.pointers.layout.displacement(source, indices);
        let (mut pointer, byte) = (self.any_pointer(base)?, self.out.scalar(Number::I8));
        for (index, stride) in displacement.terms {
            let index = self.value(index)?;
            let mut bytes = self.out.resize(index, 64, true);
            if stride != 1 {
                bytes = self.out.with_constant(Binary::Mul, bytes, stride.into());
            }
            pointer = self.out.advanced(pointer, byte, bytes);
        }
        Ok(self.out.byte_at(pointer, displacement.constant as u64))
    }

    /// How many bytes a type takes, if it must be moved one byte at a time: an `i24` takes three,
    /// and a vector of `i1` is packed.
    fn odd_bytes(&self, ty: Ty) -> Result<Option<u32>> {
        match *self.out.shape(ty) {
            Shape::Numbers(BOOL, 1) => Ok(None),
            Shape::Numbers(number, lanes) if !number.is_usual() => {
                match (number.bits() * lanes).div_ceil(8) {
                    bytes @ ..=16 => Ok(Some(bytes)),
                    _ => Err(unsupported(format!("`<{lanes} x {number}>` in memory"))),
                }
            }
            _ => Ok(None),
        }
    }

    pub(super) fn load(&mut self, instruction: &'m Instruction) -> Result<Value> {
        let (operation, byte) = (&instruction.operation, self.out.scalar(Number::I8));
        let ty = self.ty(operation.ty)?;
        if let Some(pointer) = self.built_in_pointer(&operation.operands[0]) {
            return self.load_built_in(pointer, ty);
        }
        let pointer = self.any_pointer(&operation.operands[0])?;
        if let Some(matrix) = self.pointers.disguised(operation) {
            let ty = self.out.ty(Shape::Matrix(matrix));
            return Ok(self.out.load(pointer, ty, None));
        }
        let Some(count) = self.odd_bytes(ty)? else {
            self.check_layout(operation.ty)?;
            let stored = self.stored_type(operation.ty)?;
            let stored = self.out.load(pointer, stored, alignment(instruction));
            return Ok(self.out.as_loaded(stored, ty));
        };
        let load = |index| {
            let pointer = self.out.byte_at(pointer, index);
            self.out.load(pointer, byte, None)
        };
        let bytes: Vec<_> = (0..count.into()).map(load).collect();
        let packed = self.out.pack(&bytes);
        let lanes = self.out.unpack(packed, self.out.number(ty), self.out.lanes(ty));
        Ok(self.out.construct(ty, &lanes))
    }

    pub(super) fn store(&mut self, instruction: &'m Instruction) -> Result<()> {
        let operands = &instruction.operation.operands;
        let (mut value, pointer) = (self.value(&operands[0])?, self.any_pointer(&operands[1])?);
        if let Some(matrix) = self
            .pointers
            .disguised(&instruction.operation)
            .filter(|_| operands[0].local().is_none())
        {
            let ty = self.out.ty(Shape::Matrix(matrix));
            value = self.out.null(ty);
        }
        let Some(count) = self.odd_bytes(value.ty)? else {
            self.check_layout(operands[0].ty)?;
            let stored = self.out.as_stored(value);
            self.out.store(pointer, stored, alignment(instruction));
            return Ok(());
        };
        let lanes = self.out.all_lanes(value);
        let packed = self.out.pack(&lanes);
        for (index, byte) in (0..).zip(self.out.unpack(packed, Number::I8, count)) {
            let pointer = self.out.byte_at(pointer, index);
            self.out.store(pointer, byte, None);
        }
        Ok(())
    }
}

fn alignment(instruction: &Instruction) -> Option<u32> {
    instruction.align.and_then(|(align, _)| align.try_into().ok())
}

impl Builder {
    fn byte_at(&mut self, pointer: Value, offset: u64) -> Value {
        let (byte, offset) = (self.scalar(Number::I8), self.u64(offset));
        self.advanced(pointer, byte, offset)
    }

    /// The array of `size` bytes, if that is a small constant.
    fn small_array(&mut self, size: Value) -> Option<Ty> {
        let count = self.known(size).filter(|it| (1..=SMALL).contains(it))?;
        let byte = self.scalar(Number::I8);
        Some(self.ty(Shape::Array(byte, count as u32)))
    }

    pub fn copy_bytes(&mut self, to: Value, from: Value, size: Value) {
        if self.known(size) != Some(0) {
            self.effect(Opcode::CopyMemorySized, &[to.id, from.id, size.id]);
        }
    }

    /// A copy between places that may overlap.
    pub fn move_bytes(&mut self, to: Value, from: Value, size: Value) {
        if let Some(array) = self.small_array(size) {
            let bytes = self.load(from, array, None);
            return self.store(to, bytes, None);
        }
        let (byte, [target, source]) =
            (self.scalar(Number::I8), [to, from].map(|it| self.address(it)));
        let goes_up = self.compare(IntegerTest::Ule, target, source);
        let last = self.with_constant(Binary::Sub, size, 1);
        self.repeat(size, |it, turn| {
            let from_end = it.binary(Binary::Sub, last, turn);
            let index = it.select(goes_up, turn, from_end);
            let [to, from] = [to, from].map(|pointer| it.advanced(pointer, byte, index));
            let value = it.load(from, byte, None);
            it.store(to, value, None);
        });
    }

    pub fn fill_bytes(&mut self, to: Value, byte: Value, size: Value) {
        if let Some((array, count)) = self.small_array(size).zip(self.known(size)) {
            let bytes = self.construct(array, &vec![byte; count as usize]);
            return self.store(to, bytes, None);
        }
        self.repeat(size, |it, index| {
            let pointer = it.advanced(to, byte.ty, index);
            it.store(pointer, byte, None);
        });
    }
}
