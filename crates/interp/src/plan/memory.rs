//! Plans variables, pointers, and the operations that go through them.

use spirula_base::Result;
use spirula_ir::op::Semantics;
use spirula_ir::{
    ConstantKind, GlobalId, Local, Op, Operation, Placed, Scalar, Type, TypeId, Value,
};
use spirula_spirv::StorageClass;

use super::notes::{AccessNote, Note, Variable};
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
        }
        Ok(())
    }

    fn global_pointer(&mut self, global: GlobalId) -> Result<Register> {
        let (class, ty) = self.context.contents(global);
        let (size, declared) = (self.layouts.size(ty), &self.context.globals[global]);
        let is_set = self.gives_value(declared.initializer.map(Value::Constant));
        if class == StorageClass::Workgroup && !is_set {
            let origin = self.unset(declared.name.as_ref(), "shared memory");
            self.plan.notes.unset_globals.insert(global, origin);
        }
        let binding =
            self.plan.interface.bindings.binary_search_by_key(&global, |each| each.global);
        let input = match (class, binding) {
            (_, Ok(index)) => Input::Binding { index, array: self.is_descriptor_array(class, ty) },
            (StorageClass::Private, _) => {
                let initializer = declared.initializer.map(Value::Constant);
                return self.private_variable(declared.ty, declared.name.as_ref(), initializer);
            }
            (StorageClass::PushConstant, _) => Input::Push(global, size),
            (StorageClass::Workgroup, _) if self.context.is_block(ty) => {
                Input::Workgroup(global, 0..size)
            }
            (StorageClass::Workgroup, _) => {
                let start = self.plan.workgroup_bytes;
                self.plan.workgroup_bytes += size.next_multiple_of(8);
                Input::Workgroup(global, start..start + size)
            }
            _ => return Err(self.unsupported(format!("a kernel with {class} variables"))),
        };
        let pointer = self.input(input);
        self.initialize(pointer, declared.ty, declared.initializer.map(Value::Constant))?;
        Ok(pointer)
    }

    /// Plans a `Variable` with this type of pointer.
    pub fn private_variable(
        &mut self,
        ty: TypeId,
        name: Option<&String>,
        initializer: Option<Value>,
    ) -> Result<Register> {
        let (_, pointee) = self.pointee_of_type(ty);
        let number = self.plan.private_variables.len();
        let (size, cell_bytes) =
            (self.layouts.size(pointee), self.layouts.alignment(pointee.ty) as u32);
        let variable = PrivateVariable { size, cell_bytes, first_cell: self.plan.cell_count() };
        self.plan.private_variables.push(variable);
        if self.is_for_checking {
            let unset = (!self.gives_value(initializer)).then(|| self.unset(name, "a variable"));
            self.plan
                .notes
                .variables
                .insert(number, Variable { name: name.cloned(), ty: pointee.ty, unset });
        }
        self.emit(Action::Clear(number));
        let pointer = self.constant(pointer::new(number, 0));
        self.variables.insert(pointer, number);
        self.initialize(pointer, ty, initializer)?;
        Ok(pointer)
    }

    fn gives_value(&self, initializer: Option<Value>) -> bool {
        let is_undefined = |id| self.context.constants[id].kind == ConstantKind::Undef;
        initializer.is_some_and(|value| !value.constant().is_some_and(is_undefined))
    }

    /// Stores an initializer to a variable that is zero so far.
    fn initialize(&mut self, pointer: Register, ty: TypeId, value: Option<Value>) -> Result<()> {
        let kind = value.and_then(Value::constant).map(|id| &self.context.constants[id].kind);
        match (value, kind) {
            (None, _) | (_, Some(ConstantKind::Null | ConstantKind::Undef)) => Ok(()),
            (Some(value), _) => self.store_through(pointer, self.pointee_of_type(ty), value, None),
        }
    }

    pub fn access_chain(&mut self, op: Op, arguments: &[Value], result: Local) -> Result<Register> {
        let (base, mut indices) = (arguments[0], arguments[1..].iter().copied());
        let ((class, mut placed), mut trail) = (self.pointee(base), self.trail(base));
        let (space, mut pointer) = (Space::of(class), self.register(base)?);
        if op == Op::PtrAccessChain
            && let Some(index) = indices.next()
        {
            let stride = self.layouts.pointer_stride(self.type_of(base));
            let (index, register) = self.index(index)?;
            pointer =
                self.compute(pointer::to_neighbour(space, index, stride), &[pointer, register]);
            self.note(|_| Note::Index { index, bound: None });
        }
        if self.is_descriptor_array(class, placed.ty)
            && let Some(index) = indices.next()
        {
            let (index, register) = self.index(index)?;
            pointer = self.compute(pointer::into_descriptor(index), &[pointer, register]);
            self.note_descriptor(base, index);
            placed = self.layouts.element(placed).1;
        }
        // The offsets of members wait here for a step that has to be taken anyway.
        let mut bytes = 0;
        for index in indices {
            if let Type::Struct(id) = self.context.types[placed.ty] {
                let member = index.bits(self.context).expect("a member's index is a constant");
                let (offset, part) = self.layouts.part(placed, member as u32);
                trail.enter(&self.context.types.structs[id], member as usize);
                (bytes, placed) = (offset.saturating_add(bytes), part);
            } else {
                let ((stride, element), (ty, register)) =
                    (self.layouts.element(placed), self.index(index)?);
                let operands = [pointer, register, trail.anchor().unwrap_or(pointer)];
                pointer = self.compute(pointer::into_element(space, bytes, ty, stride), &operands);
                self.note_element(&mut trail, space, (operands[0], bytes), placed, index);
                (bytes, placed) = (0, element);
            }
        }
        if bytes > 0 {
            let (index, zero) = (Scalar::I32, self.constant(0));
            pointer = self.compute(pointer::into_element(space, bytes, index, 0), &[pointer, zero]);
            self.note(|_| Note::Index { index, bound: None });
        }
        self.frame.pointees.insert(Value::Local(result), placed);
        self.frame.trails.extend(self.is_for_checking.then_some((Value::Local(result), trail)));
        Ok(pointer)
    }

    fn index(&mut self, index: Value) -> Result<(Scalar, Register)> {
        Ok((self.component(self.type_of(index)), self.register(index)?))
    }

    pub fn load(&mut self, operation: &Operation) -> Result<Registers> {
        let pointer = operation.arguments[0];
        let ((class, placed), pointer) = (self.pointee(pointer), self.register(pointer)?);
        let (scalars, note) =
            (self.layouts.scalars(placed), self.access_note(class, Some(operation))?);
        let load = |(offset, scalar): (u64, Scalar)| {
            let access = self.access(class, pointer, offset, scalar);
            let bytes = match self.known_cell(access) {
                Some((cell, _)) => self.define(|result| Action::LoadCell { cell, result }),
                None => self.define(|result| Action::Load { access, result }),
            };
            self.note_access(AccessNote { scalar, ..note });
            match scalar {
                Scalar::Bool => {
                    let zero = self.constant(0);
                    self.primitive(Op::INotEqual, Scalar::I8, scalar, &[bytes, zero])
                }
                _ if scalar.bits() < 8 => self.primitive(Op::Bitcast, Scalar::I8, scalar, &[bytes]),
                _ => bytes,
            }
        };
        Ok(scalars.into_iter().map(load).collect())
    }

    pub fn store(&mut self, operation: &Operation) -> Result<()> {
        let (pointer, value) = (operation.arguments[0], operation.arguments[1]);
        let register = self.register(pointer)?;
        self.store_through(register, self.pointee(pointer), value, Some(operation))
    }

    fn store_through(
        &mut self,
        pointer: Register,
        (class, placed): (StorageClass, Placed),
        value: Value,
        operation: Option<&Operation>,
    ) -> Result<()> {
        let (values, note) = (self.concatenate([value])?, self.access_note(class, operation)?);
        let mut padding = Vec::new();
        self.padding(placed.ty, note.is_padding, &mut padding);
        let scalars = self.layouts.scalars(placed).into_iter().zip(padding);
        for (((offset, scalar), is_padding), value) in scalars.zip(values) {
            let access = self.access(class, pointer, offset, scalar);
            let (action, address) = match self.known_cell(access) {
                Some((cell, address)) => (Action::StoreCell { cell, value }, address),
                None => (Action::Store { access, value }, 0),
            };
            self.emit(action);
            self.note_access(AccessNote { scalar, address, is_padding, ..note });
        }
        Ok(())
    }

    pub fn atomic(&mut self, operation: &Operation) -> Result<Register> {
        let Operation { op, ref arguments, .. } = *operation;
        let ((class, placed), pointer) = (self.pointee(arguments[0]), self.register(arguments[0])?);
        let (scalar, note) = (self.component(placed.ty), self.access_note(class, Some(operation))?);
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
        let result = self.define(|result| Action::Atomic { access, update, operands, result });
        self.note_access(AccessNote { scalar, ..note });
        Ok(result)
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

    /// The cell that an access is known to be to, and its address.
    fn known_cell(&self, access: Access) -> Option<(usize, u64)> {
        let &number =
            self.variables.get(&access.pointer).filter(|_| access.space == Space::Private)?;
        let cell = self.plan.private_variables[number].whole_cell(access.offset, access.bytes)?;
        Some((cell, pointer::new(number, access.offset)))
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
