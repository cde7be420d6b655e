//! Plans variables, pointers, and the operations that go through them.

use spirula_base::Result;
use spirula_ir::op::Semantics;
use spirula_ir::{ConstantKind, GlobalId, Local, Op, Placed, Scalar, Type, TypeId, Value};
use spirula_spirv::StorageClass;

use super::operations::meaning;
use super::planner::{Planner, Registers};
use super::{Access, Action, Input, PrivateVariable, Register};
use crate::lanewise::Lanewise;
use crate::pointer::{self, OUTSIDE, Space};

impl Planner<'_> {
    /// Gives each global its pointer, and plans the steps that initialize it.
    pub fn declare_globals(&mut self) -> Result<()> {
        let globals = &self.context.globals;
        let blocks = globals.ids().map(|global| self.context.contents(global));
        let blocks = blocks
            .filter(|&(class, ty)| class == StorageClass::Workgroup && self.context.is_block(ty));
        let largest_block = blocks.map(|(_, ty)| self.layouts.size(ty)).max();
        self.plan.workgroup_bytes = largest_block.unwrap_or(0).next_multiple_of(8);
        for (id, global) in globals.iter() {
            self.frame.location = global.location;
            let pointer = self.global_pointer(id)?;
            self.module_values.insert(Value::Global(id), [pointer].into());
            self.initialize(pointer, global.ty, global.initializer.map(Value::Constant))?;
        }
        Ok(())
    }

    fn global_pointer(&mut self, global: GlobalId) -> Result<Register> {
        let (class, ty) = self.context.contents(global);
        let size = self.layouts.size(ty);
        let binding =
            self.plan.interface.bindings.binary_search_by_key(&global, |each| each.global);
        let input = match (class, binding) {
            (_, Ok(index)) => Input::Binding { index, array: self.is_descriptor_array(class, ty) },
            (StorageClass::Private, _) => {
                return self.private_variable(self.context.globals[global].ty, None);
            }
            (StorageClass::PushConstant, _) => Input::Push(size),
            (StorageClass::Workgroup, _) if self.context.is_block(ty) => Input::Workgroup(0..size),
            (StorageClass::Workgroup, _) => {
                let start = self.plan.workgroup_bytes;
                self.plan.workgroup_bytes += size.next_multiple_of(8);
                Input::Workgroup(start..start + size)
            }
            _ => return Err(self.unsupported(format!("a kernel with {class} variables"))),
        };
        Ok(self.input(input))
    }

    /// Plans a `Variable` with this type of pointer.
    pub fn private_variable(&mut self, ty: TypeId, initializer: Option<Value>) -> Result<Register> {
        let (_, pointee) = self.pointee_of_type(ty);
        let number = self.plan.private_variables.len();
        let (size, cell_bytes) =
            (self.layouts.size(pointee), self.layouts.alignment(pointee.ty) as u32);
        let variable = PrivateVariable { size, cell_bytes, first_cell: self.plan.cell_count() };
        self.plan.private_variables.push(variable);
        self.emit(Action::Clear(number));
        let pointer = self.constant(pointer::new(number, 0));
        self.variables.insert(pointer, variable);
        self.initialize(pointer, ty, initializer)?;
        Ok(pointer)
    }

    /// Stores an initializer to a variable that is zero so far.
    fn initialize(&mut self, pointer: Register, ty: TypeId, value: Option<Value>) -> Result<()> {
        let kind = value.and_then(Value::constant).map(|id| &self.context.constants[id].kind);
        match (value, kind) {
            (None, _) | (_, Some(ConstantKind::Null | ConstantKind::Undef)) => Ok(()),
            (Some(value), _) => self.store_through(pointer, self.pointee_of_type(ty), value),
        }
    }

    pub fn access_chain(&mut self, op: Op, arguments: &[Value], result: Local) -> Result<Register> {
        let (base, mut indices) = (arguments[0], arguments[1..].iter().copied());
        let (class, mut placed) = self.pointee(base);
        let (space, mut pointer) = (Space::of(class), self.register(base)?);
        if op == Op::PtrAccessChain
            && let Some(index) = indices.next()
        {
            let stride = self.layouts.pointer_stride(self.type_of(base));
            pointer = self.index(pointer, index, |ty| pointer::to_neighbour(space, ty, stride))?;
        }
        if self.is_descriptor_array(class, placed.ty)
            && let Some(index) = indices.next()
        {
            pointer = self.index(pointer, index, pointer::into_descriptor)?;
            placed = self.layouts.element(placed).1;
        }
        // The offsets of members wait here for a step that has to be taken anyway.
        let mut bytes = 0;
        for index in indices {
            if let Type::Struct(_) = self.context.types[placed.ty] {
                let member = index.bits(self.context).expect("a member's index is a constant");
                let (offset, part) = self.layouts.part(placed, member as u32);
                (bytes, placed) = (offset.saturating_add(bytes), part);
            } else {
                let (stride, element) = self.layouts.element(placed);
                let step = |ty| pointer::into_element(space, bytes, ty, stride);
                pointer = self.index(pointer, index, step)?;
                (bytes, placed) = (0, element);
            }
        }
        if bytes > 0 {
            let zero = self.constant(0);
            pointer =
                self.compute(pointer::into_element(space, bytes, Scalar::I32, 0), &[pointer, zero]);
        }
        self.frame.pointees.insert(Value::Local(result), placed);
        Ok(pointer)
    }

    fn index(
        &mut self,
        pointer: Register,
        index: Value,
        step: impl FnOnce(Scalar) -> Box<dyn Lanewise>,
    ) -> Result<Register> {
        let (ty, index) = (self.component(self.type_of(index)), self.register(index)?);
        Ok(self.compute(step(ty), &[pointer, index]))
    }

    pub fn load(&mut self, pointer: Value) -> Result<Registers> {
        let ((class, placed), pointer) = (self.pointee(pointer), self.register(pointer)?);
        let scalars = self.layouts.scalars(placed);
        let load = |(offset, scalar): (u64, Scalar)| {
            let access = self.access(class, pointer, offset, scalar);
            let bytes = match self.known_cell(access) {
                Some(cell) => self.define(|result| Action::LoadCell { cell, result }),
                None => self.define(|result| Action::Load { access, result }),
            };
            match scalar {
                Scalar::Bool => {
                    self.compute(Box::new(|[byte, ..]: [u64; 3]| u64::from(byte != 0)), &[bytes])
                }
                _ if scalar.bits() < 8 => {
                    self.compute(meaning(Op::Bitcast, Scalar::I8, scalar), &[bytes])
                }
                _ => bytes,
            }
        };
        Ok(scalars.into_iter().map(load).collect())
    }

    pub fn store(&mut self, pointer: Value, value: Value) -> Result<()> {
        let register = self.register(pointer)?;
        self.store_through(register, self.pointee(pointer), value)
    }

    fn store_through(
        &mut self,
        pointer: Register,
        (class, placed): (StorageClass, Placed),
        value: Value,
    ) -> Result<()> {
        let values = self.concatenate([value])?;
        for ((offset, scalar), value) in self.layouts.scalars(placed).into_iter().zip(values) {
            let access = self.access(class, pointer, offset, scalar);
            self.emit(match self.known_cell(access) {
                Some(cell) => Action::StoreCell { cell, value },
                None => Action::Store { access, value },
            });
        }
        Ok(())
    }

    pub fn atomic(&mut self, op: Op, arguments: &[Value]) -> Result<Register> {
        let ((class, placed), pointer) = (self.pointee(arguments[0]), self.register(arguments[0])?);
        let scalar = self.component(placed.ty);
        let update: Box<dyn Lanewise> = match (op.row().semantics, op) {
            (Semantics::Atomic(combine), _) => meaning(combine, scalar, scalar),
            (_, Op::AtomicLoad) => Box::new(|[old, ..]: [u64; 3]| old),
            (_, Op::AtomicCompareExchange) => {
                Box::new(|[old, new, expected]: [u64; 3]| if old == expected { new } else { old })
            }
            _ => Box::new(|[_, new, _]: [u64; 3]| new),
        };
        let last = arguments.len() - 1;
        let value = if op == Op::AtomicCompareExchange { last - 1 } else { last };
        let operands = [self.register(arguments[value])?, self.register(arguments[last])?];
        let access = self.access(class, pointer, 0, scalar);
        Ok(self.define(|result| Action::Atomic { access, update, operands, result }))
    }

    pub fn array_length(&mut self, block: Value, member: u32) -> Result<Register> {
        let (offset, array) = self.layouts.part(self.pointee(block).1, member);
        let (stride, pointer) = (self.layouts.element(array).0, self.register(block)?);
        Ok(self.define(|result| Action::ArrayLength { pointer, offset, stride, result }))
    }

    fn access(
        &mut self,
        class: StorageClass,
        pointer: Register,
        offset: u64,
        scalar: Scalar,
    ) -> Access {
        let (space, bytes) = (Space::of(class), scalar.bytes());
        // So far on, the offset could carry into the number of the memory.
        if space != Space::Physical && offset >= OUTSIDE {
            return Access { space, pointer: self.constant(0), offset: 0, bytes };
        }
        Access { space, pointer, offset, bytes }
    }

    fn known_cell(&self, access: Access) -> Option<usize> {
        let variable =
            self.variables.get(&access.pointer).filter(|_| access.space == Space::Private)?;
        variable.whole_cell(access.offset, access.bytes)
    }

    fn pointee(&self, pointer: Value) -> (StorageClass, Placed) {
        let (class, declared) = self.pointee_of_type(self.type_of(pointer));
        (class, self.frame.pointees.get(&pointer).copied().unwrap_or(declared))
    }

    fn pointee_of_type(&self, ty: TypeId) -> (StorageClass, Placed) {
        let (class, pointee) =
            self.context.types.pointee(ty).expect("the verifier asks for a pointer");
        (class, pointee.into())
    }

    fn is_descriptor_array(&self, class: StorageClass, ty: TypeId) -> bool {
        matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer)
            && self.context.is_descriptor_array(ty)
    }
}
