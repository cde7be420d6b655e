//! Declares types, constants and variables, each after what it refers to.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Location, Result};
use spirula_spirv::{Capability, Decoration, FPEncoding, Id, Opcode, StorageClass};

use super::{Exporter, number_words};
use crate::op::Spirv;
use crate::reach::{Item, Reach};
use crate::{
    Constant, ConstantId, ConstantKind, Context, GlobalId, Opaque, Scalar, Size, Struct, Type,
    TypeId,
};

/// The most operands that an instruction with a result can have.
const MOST_PARTS: u32 = 65_532;

struct Declarer<'e, 'a> {
    exporter: &'e mut Exporter<'a>,
    context: &'e Context,
    word: TypeId,
    lengths: FxHashMap<u32, Id>,
    /// The pointers that wait for each struct that is not declared yet.
    forward: FxHashMap<TypeId, Vec<TypeId>>,
    declared: FxHashSet<TypeId>,
    /// The constants that depend on specialization.
    symbolic: FxHashSet<ConstantId>,
}

impl Exporter<'_> {
    pub(super) fn declare_all(&mut self) -> Result<()> {
        let word = self.context.types.of(Scalar::I32);
        let context = &std::mem::take(&mut self.context);
        let mut reach = Reach::new(context);
        let asked = self.items.keys().copied().chain(context.globals.ids().map(Item::Global));
        let asked = asked.chain(context.constants.declared.iter().copied().map(Item::Constant));
        let inputs = self.inputs.values().map(|&(_, ty)| Item::Type(ty));
        // The workgroup's size must come before any matrix of workgroup scope.
        let sizes = self.sizes.iter().copied().map(Item::Constant);
        for item in [Item::Type(word)].into_iter().chain(sizes).chain(inputs).chain(asked) {
            // Only a type may use a pointer that is declared ahead, so finish the type first.
            if !matches!(item, Item::Type(_)) {
                reach.add(context.needs(item)[0], Location::default())?;
            }
            reach.add(item, Location::default())?;
        }
        let mut declarer = Declarer {
            exporter: self,
            context,
            word,
            lengths: FxHashMap::default(),
            forward: FxHashMap::default(),
            declared: FxHashSet::default(),
            symbolic: FxHashSet::default(),
        };
        for (item, _) in reach.items() {
            match item {
                Item::Type(ty) => declarer.ty(ty),
                Item::Constant(constant) => declarer.constant(constant),
                Item::Global(global) => declarer.global(global),
            }
        }
        self.context = context.clone();
        self.declare_inputs();
        for (types, &id) in &self.signatures {
            self.declarations.add(Opcode::TypeFunction, &[&[id], &types[..]].concat());
        }
        Ok(())
    }

    fn declare_inputs(&mut self) {
        for (op, (id, ty)) in self.inputs.clone() {
            let words = [self.ty(ty), id, StorageClass::Input.0];
            self.declarations.add(Opcode::Variable, &words);
            if let Spirv::BuiltIn(built_in) = op.row().spirv {
                self.decorate(&[id], Decoration::BuiltIn, &[built_in.0]);
            }
        }
    }
}

impl Declarer<'_, '_> {
    fn add(&mut self, opcode: Opcode, results: &[Id], operands: &[u32]) {
        self.exporter.declarations.add(opcode, &[results, operands].concat());
    }

    fn opaque(&mut self, opaque: &Opaque, id: Id) -> (Opcode, Vec<u32>) {
        self.exporter.decorate_all(&[id], &opaque.decorations);
        (opaque.opcode, opaque.operands.iter().map(|&it| self.exporter.operand(it)).collect())
    }

    fn length(&mut self, size: Size) -> Id {
        let count = match size {
            Size::Constant(constant) => return self.exporter.item(Item::Constant(constant)),
            Size::Fixed(count) => count,
        };
        if !self.lengths.contains_key(&count) {
            let results = [self.exporter.ty(self.word), self.exporter.fresh()];
            self.add(Opcode::Constant, &results, &[count]);
            self.lengths.insert(count, results[1]);
        }
        self.lengths[&count]
    }

    fn ty(&mut self, ty: TypeId) {
        let (context, id) = (self.context, self.exporter.ty(ty));
        if let Some(pointee) = context.forward_pointee(ty).filter(|it| !self.declared.contains(it))
        {
            self.forward.entry(pointee).or_default().push(ty);
            return self.add(
                Opcode::TypeForwardPointer,
                &[id],
                &[StorageClass::PhysicalStorageBuffer.0],
            );
        }
        if let Type::Array { stride: Some(stride), .. }
        | Type::Pointer { stride: Some(stride), .. } = context.types[ty]
        {
            self.exporter.decorate(&[id], Decoration::ArrayStride, &[stride]);
        }
        let (opcode, operands) = self.spell_type(ty, id);
        self.add(opcode, &[id], &operands);
        self.declared.insert(ty);
        self.forward.remove(&ty).into_iter().flatten().for_each(|pointer| self.ty(pointer));
    }

    fn spell_type(&mut self, ty: TypeId, id: Id) -> (Opcode, Vec<u32>) {
        match self.context.types[ty] {
            Type::Void => (Opcode::TypeVoid, vec![]),
            Type::Bool => (Opcode::TypeBool, vec![]),
            Type::Int { bits, signed } => (Opcode::TypeInt, vec![bits.into(), signed.into()]),
            Type::Float(format) => {
                let encoding = FPEncoding::of(format);
                let words = [format.bits.into()].into_iter().chain(encoding.map(|it| it.0));
                (Opcode::TypeFloat, words.collect())
            }
            Type::Vector { element, count: Size::Fixed(count @ 2..=4) } => {
                (Opcode::TypeVector, vec![self.exporter.ty(element), count])
            }
            Type::Vector { element, count } => {
                // Cooperative vectors have the same opcode.
                if !self.exporter.requirements.has(Capability::CooperativeVectorNV) {
                    self.exporter.requirements.need(Capability::LongVectorEXT);
                }
                (Opcode::TypeVectorIdEXT, vec![self.exporter.ty(element), self.length(count)])
            }
            Type::Matrix { column, count } => (
                Opcode::TypeMatrix,
                [self.exporter.ty(column)].into_iter().chain(count.fixed()).collect(),
            ),
            Type::Array { element, count: Some(count), .. } => {
                (Opcode::TypeArray, vec![self.exporter.ty(element), self.length(count)])
            }
            Type::Array { element, .. } => {
                (Opcode::TypeRuntimeArray, vec![self.exporter.ty(element)])
            }
            Type::Struct(body) => {
                (Opcode::TypeStruct, self.members(&self.context.types.structs[body], id))
            }
            Type::Pointer { class, pointee, .. } => {
                (Opcode::TypePointer, vec![class.0, self.exporter.ty(pointee)])
            }
            Type::Opaque(ref opaque) => self.opaque(opaque, id),
        }
    }

    fn members(&mut self, body: &Struct, id: Id) -> Vec<Id> {
        let exporter = &mut *self.exporter;
        exporter.name(&[id], body.name.as_ref());
        if body.block {
            exporter.decorate(&[id], Decoration::Block, &[]);
        }
        for (index, member) in (0..).zip(&body.members) {
            let target = &[id, index];
            exporter.name(target, member.name.as_ref());
            exporter.decorate_all(target, &member.decorations);
            if let Some(offset) = member.offset {
                exporter.decorate(target, Decoration::Offset, &[offset]);
            }
            if let Some(layout) = member.matrix {
                let major =
                    if layout.row_major { Decoration::RowMajor } else { Decoration::ColMajor };
                exporter.decorate(target, major, &[]);
                exporter.decorate(target, Decoration::MatrixStride, &[layout.stride]);
            }
        }
        body.members.iter().map(|member| exporter.ty(member.ty)).collect()
    }

    fn constant(&mut self, constant: ConstantId) {
        let context = self.context;
        let Constant { ty, ref kind } = context.constants[constant];
        let id = self.exporter.item(Item::Constant(constant));
        let is_symbolic = match kind {
            ConstantKind::Spec { .. } | ConstantKind::Operation { .. } => true,
            ConstantKind::Opaque(it) => it.opcode.name().is_some_and(|name| name.contains("Spec")),
            _ => (context.needs(Item::Constant(constant)).iter())
                .any(|part| matches!(part, Item::Constant(part) if self.symbolic.contains(part))),
        };
        self.symbolic.extend(is_symbolic.then_some(constant));
        let (opcode, operands) = self.spell_constant(constant, id);
        let opcode = match opcode {
            _ if !is_symbolic => opcode,
            Opcode::Constant => Opcode::SpecConstant,
            Opcode::ConstantTrue => Opcode::SpecConstantTrue,
            Opcode::ConstantFalse => Opcode::SpecConstantFalse,
            Opcode::ConstantComposite => Opcode::SpecConstantComposite,
            Opcode::ConstantCompositeReplicateEXT => Opcode::SpecConstantCompositeReplicateEXT,
            _ => opcode,
        };
        let results = [self.exporter.ty(ty), id];
        self.add(opcode, &results, &operands);
        self.exporter.name(&[id], context.constants.names.get(&constant));
    }

    fn spell_constant(&mut self, constant: ConstantId, id: Id) -> (Opcode, Vec<u32>) {
        let context = self.context;
        let Constant { ty, ref kind } = context.constants[constant];
        if let ConstantKind::Spec { id: spec, .. } = *kind {
            self.exporter.decorate(&[id], Decoration::SpecId, &[spec]);
        }
        let mut ids = |parts: &[ConstantId]| -> Vec<Id> {
            parts.iter().map(|&part| self.exporter.item(Item::Constant(part))).collect()
        };
        match *kind {
            ConstantKind::Scalar(bits) | ConstantKind::Spec { default: bits, .. } => {
                match (&context.types[ty], bits) {
                    (Type::Bool, 0) => (Opcode::ConstantFalse, vec![]),
                    (Type::Bool, _) => (Opcode::ConstantTrue, vec![]),
                    (Type::Pointer { .. }, 0) => (Opcode::ConstantNull, vec![]),
                    _ => (Opcode::Constant, number_words(context, ty, bits)),
                }
            }
            ConstantKind::Composite(ref parts) => (Opcode::ConstantComposite, ids(parts)),
            ConstantKind::Splat(part) => match context.types.part_count(ty) {
                Some(count @ ..=MOST_PARTS) => {
                    (Opcode::ConstantComposite, ids(&[part]).repeat(count as usize))
                }
                _ => (Opcode::ConstantCompositeReplicateEXT, ids(&[part])),
            },
            ConstantKind::Null => (Opcode::ConstantNull, vec![]),
            ConstantKind::Undef => (Opcode::Undef, vec![]),
            ConstantKind::Operation { op, ref arguments, ref literals } => {
                let Spirv::Core(opcode) = op.row().spirv else {
                    unreachable!("the verifier lets only core instructions into constants")
                };
                (
                    Opcode::SpecConstantOp,
                    [&[opcode.0.into()], &ids(arguments)[..], literals].concat(),
                )
            }
            ConstantKind::Opaque(ref opaque) => self.opaque(opaque, id),
        }
    }

    fn global(&mut self, id: GlobalId) {
        let (exporter, global) = (&mut *self.exporter, &self.context.globals[id]);
        let (class, contents) = self.context.contents(id);
        let id = exporter.item(Item::Global(id));
        exporter.name(&[id], global.name.as_ref());
        exporter.decorate_all(&[id], &global.decorations);
        if let Some(descriptor) = global.descriptor {
            exporter.decorate(&[id], Decoration::DescriptorSet, &[descriptor.set]);
            exporter.decorate(&[id], Decoration::Binding, &[descriptor.binding]);
        }
        let mut words = vec![exporter.ty(global.ty), id, class.0];
        words.extend(global.initializer.map(|constant| {
            if class != StorageClass::Workgroup {
                return exporter.item(Item::Constant(constant));
            }
            // Shared memory takes no other spelling of zero.
            let null = [exporter.ty(contents), exporter.fresh()];
            exporter.declarations.add(Opcode::ConstantNull, &null);
            null[1]
        }));
        let line = exporter.line(global.location);
        line.iter().for_each(|line| exporter.declarations.add(Opcode::Line, line));
        exporter.declarations.add(Opcode::Variable, &words);
        line.iter().for_each(|_| exporter.declarations.add(Opcode::NoLine, &[]));
    }
}
