//! Puts other types in the place of some, wherever they occur. Instructions stay as they are, so
//! those that a new type does not suit are for the caller to rewrite, before or after.

use rustc_hash::FxHashMap;
use spirula_ir::{
    ConstantId, ConstantKind, Context, Kind, Module, OpaqueOperand, Type, TypeId, Value,
};
use spirula_spirv::{Opcode, StorageClass};

use crate::tree::{for_each_operand, for_each_region};

/// Whether a type is in memory that has an explicit layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layout {
    Explicit,
    None,
}

struct Retyping<'a, F> {
    context: &'a mut Context,
    replace: F,
    types: FxHashMap<(TypeId, Layout), TypeId>,
    constants: FxHashMap<(ConstantId, TypeId), ConstantId>,
}

/// `replace` gives the type that stands for one, if any does. Structs keep their ids.
pub fn retype(
    module: &mut Module,
    replace: impl FnMut(&mut Context, TypeId, Layout) -> Option<TypeId>,
) {
    let (types, constants) = Default::default();
    let mut this = Retyping { context: &mut module.context, replace, types, constants };
    for id in this.context.types.structs.ids().collect::<Vec<_>>() {
        let mut members = this.context.types.structs[id].members.clone();
        members.iter_mut().for_each(|it| it.ty = this.ty(it.ty, Layout::of(it.offset)));
        this.context.types.structs[id].members = members;
    }
    // A chain of these can be as long as a module. In this order each finds its operands done.
    let is_computed =
        |kind: &_| matches!(kind, ConstantKind::Opaque(it) if it.opcode == Opcode::SpecConstantOp);
    let computed =
        this.context.constants.iter().filter(|(_, constant)| is_computed(&constant.kind));
    for id in computed.map(|(id, _)| id).collect::<Vec<_>>() {
        this.constant(id);
    }
    for id in this.context.globals.ids().collect::<Vec<_>>() {
        let mut global = this.context.globals[id].clone();
        global.ty = this.ty(global.ty, Layout::None);
        global.initializer = global.initializer.map(|constant| this.constant(constant));
        this.context.globals[id] = global;
    }
    for function in module.functions.values_mut() {
        for ty in function.locals.types.values_mut().chain([&mut function.result]) {
            *ty = this.ty(*ty, Layout::None);
        }
        for_each_operand(&mut function.body, |value| {
            if let Value::Constant(constant) = value {
                *constant = this.constant(*constant);
            }
        });
        for_each_region(&mut function.body, &mut |region| {
            for instruction in &mut region.instructions {
                let Kind::Opaque(opaque) = &mut instruction.kind else { continue };
                for operand in &mut opaque.operands {
                    if let OpaqueOperand::Type(ty) = operand {
                        *ty = this.ty(*ty, Layout::None);
                    }
                }
            }
        });
    }
}

impl Layout {
    fn of(offset_or_stride: Option<u32>) -> Self {
        offset_or_stride.map_or(Self::None, |_| Self::Explicit)
    }
}

impl<F: FnMut(&mut Context, TypeId, Layout) -> Option<TypeId>> Retyping<'_, F> {
    fn ty(&mut self, old: TypeId, layout: Layout) -> TypeId {
        if let Some(&new) = self.types.get(&(old, layout)) {
            return new;
        }
        let new =
            (self.replace)(self.context, old, layout).unwrap_or_else(|| self.around_parts(old));
        self.types.insert((old, layout), new);
        new
    }

    fn around_parts(&mut self, old: TypeId) -> TypeId {
        use StorageClass as In;
        let mut ty = self.context.types[old].clone();
        let (part, layout) = match &mut ty {
            Type::Vector { element: part, .. } | Type::Matrix { column: part, .. } => {
                (part, Layout::None)
            }
            Type::Array { element, stride, .. } => (element, Layout::of(*stride)),
            Type::Pointer {
                class:
                    In::PhysicalStorageBuffer | In::PushConstant | In::StorageBuffer | In::Uniform,
                pointee,
                ..
            } => (pointee, Layout::Explicit),
            Type::Pointer { pointee, .. } => (pointee, Layout::None),
            _ => return old,
        };
        *part = self.ty(*part, layout);
        self.context.types.intern(ty)
    }

    fn constant(&mut self, old: ConstantId) -> ConstantId {
        let ty = self.ty(self.context.constants[old].ty, Layout::None);
        self.constant_as(old, ty)
    }

    fn constant_as(&mut self, old: ConstantId, ty: TypeId) -> ConstantId {
        if let Some(&new) = self.constants.get(&(old, ty)) {
            return new;
        }
        let is_opaque = |ty| matches!(self.context.types[ty], Type::Opaque(_));
        let is_split = is_opaque(self.context.constants[old].ty) && !is_opaque(ty);
        let mut kind = match is_split {
            true => ConstantKind::Splat(old),
            false => self.context.constants[old].kind.clone(),
        };
        let parts = match &mut kind {
            ConstantKind::Composite(parts) => &mut parts[..],
            ConstantKind::Splat(part) => std::slice::from_mut(part),
            ConstantKind::Opaque(opaque) => {
                for operand in &mut opaque.operands {
                    if let OpaqueOperand::Value(Value::Constant(part)) = operand {
                        *part = self.constant(*part);
                    }
                }
                &mut []
            }
            _ => &mut [],
        };
        for (index, part) in (0..).zip(parts) {
            let part_type = self.context.types.part(ty, index).expect("a composite has parts");
            *part = self.constant_as(*part, part_type);
        }
        let new = self.context.constants.intern(ty, kind);
        self.constants.insert((old, ty), new);
        new
    }
}
