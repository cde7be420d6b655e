//! GLSL's types as the IR's, laid out by `std140`, `std430` or `scalar` where they are in a block.

use spirula_ir::{
    self as ir, Decorated, MatrixLayout, Member, Opaque, OpaqueOperand, Size, TypeId, Value,
};
use spirula_spirv::{Decoration, Opcode, StorageClass};

use super::{Checker, Flags};
use crate::syntax::Flag;
use crate::types::{RecordId, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub packing: Packing,
    pub row_major: bool,
}

/// The size and the alignment mean something only with a layout.
#[derive(Clone, Copy)]
pub struct Lowered {
    pub id: TypeId,
    pub size: u64,
    pub alignment: u64,
}

impl Packing {
    fn vector(self, scalar: Scalar, count: u64) -> (u64, u64) {
        let bytes = u64::from(scalar.bits().div_ceil(8));
        (
            bytes * count,
            if self == Self::Scalar { bytes } else { bytes * count.min(4).next_power_of_two() },
        )
    }

    /// The alignment of an array or a struct whose parts need this one.
    fn aggregate(self, alignment: u64) -> u64 {
        if self == Self::Std140 { alignment.max(16) } else { alignment }
    }

    /// The stride, the size and the alignment of an array.
    fn repeat(self, (size, alignment): (u64, u64), count: u64) -> (u64, u64, u64) {
        let alignment = self.aggregate(alignment);
        let stride = round_up(size, alignment);
        let padding = if self == Self::Scalar { stride - size } else { 0 };
        (stride, stride.saturating_mul(count).saturating_sub(padding), alignment)
    }
}

impl Layout {
    /// The layout of a member, which may have an order of its own.
    pub fn ordered(self, row_major: Option<bool>) -> Self {
        Self { row_major: row_major.unwrap_or(self.row_major), ..self }
    }

    fn matrix(self, scalar: Scalar, columns: u32, rows: u32) -> (u64, u64, u64) {
        let (count, length) = if self.row_major { (rows, columns) } else { (columns, rows) };
        self.packing.repeat(self.packing.vector(scalar, length.into()), count.into())
    }
}

pub fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

impl Checker<'_> {
    /// The type of a value.
    pub fn lower(&mut self, ty: Type) -> TypeId {
        self.lower_in(ty, None).id
    }

    pub(super) fn lower_in(&mut self, ty: Type, layout: Option<Layout>) -> Lowered {
        if let Some(&lowered) = self.lowered.get(&(ty, layout)) {
            return lowered;
        }
        let (spelt, size, alignment) = self.spell(ty, layout);
        let is_opaque = match &spelt {
            ir::Type::Opaque(_) => true,
            ir::Type::Array { element, .. } => self.opaque.contains(element),
            &ir::Type::Struct(id) => {
                self.context.types.structs[id].members.iter().any(|it| self.opaque.contains(&it.ty))
            }
            _ => false,
        };
        let lowered = Lowered { id: self.context.types.intern(spelt), size, alignment };
        self.opaque.extend(is_opaque.then_some(lowered.id));
        self.lowered.insert((ty, layout), lowered);
        lowered
    }

    /// As the specification says, a layout goes by the default of a specialization constant.
    pub(super) fn default_size(&mut self, size: Size) -> u64 {
        match size {
            Size::Fixed(count) => count.into(),
            Size::Constant(constant) => {
                let bits = self.default_value(constant).and_then(|it| self.context.bits(it));
                bits.unwrap_or(1).clamp(1, u32::MAX.into())
            }
        }
    }

    pub fn size_value(&mut self, size: Size) -> Value {
        match size {
            Size::Fixed(count) => self.uint(count),
            Size::Constant(constant) => Value::Constant(constant),
        }
    }

    fn spell(&mut self, ty: Type, layout: Option<Layout>) -> (ir::Type, u64, u64) {
        let rules = layout.unwrap_or(Layout { packing: Packing::Std430, row_major: false });
        let (spelt, (size, alignment)) = match ty {
            Type::Void => (ir::Type::Void, (0, 1)),
            Type::Scalar(scalar) => {
                let spelt = match scalar {
                    Scalar::Bool if layout.is_none() => ir::Type::Bool,
                    Scalar::Float(format) => ir::Type::Float(format),
                    _ => ir::Type::Int { bits: scalar.bits(), signed: scalar.is_signed() },
                };
                (spelt, rules.packing.vector(scalar, 1))
            }
            // The IR would spell one of these lengths as an ordinary vector.
            Type::CoopVector(scalar, count @ Size::Fixed(2..=4)) => {
                (self.opaque_type(Opcode::TypeCooperativeVectorNV, Some(scalar), &[count]), (0, 1))
            }
            Type::Vector(scalar, count) | Type::CoopVector(scalar, count) => {
                let element = self.lower_in(Type::Scalar(scalar), layout).id;
                (
                    ir::Type::Vector { element, count },
                    rules.packing.vector(scalar, self.default_size(count)),
                )
            }
            Type::Matrix { scalar, columns, rows } => {
                let column = self.lower(Type::vector(scalar, rows));
                let (_, size, alignment) = rules.matrix(scalar, columns, rows);
                (ir::Type::Matrix { column, count: Size::Fixed(columns) }, (size, alignment))
            }
            Type::Array(element, count) => {
                let holds_blocks = self.is_block(self.parts[element]);
                let element = self.lower_in(self.parts[element], layout);
                let length = count.map_or(0, |count| self.default_size(count));
                let (stride, size, alignment) =
                    rules.packing.repeat((element.size, element.alignment), length);
                let stride = (layout.is_some() && !holds_blocks).then_some(stride as u32);
                (ir::Type::Array { element: element.id, count, stride }, (size, alignment))
            }
            Type::Record(id) => return self.spell_record(id, layout),
            Type::Reference(id) => {
                let block = self.records[id].block.as_ref().expect("only a block has references");
                let pointee = self.context.types.intern(ir::Type::Struct(block.id));
                let class = StorageClass::PhysicalStorageBuffer;
                (ir::Type::Pointer { class, pointee, stride: None }, (8, 8))
            }
            Type::Spirv(id) => (self.context.types[id].clone(), (4, 4)),
            _ => (self.spell_opaque(ty), (0, 1)),
        };
        (spelt, size, alignment)
    }

    fn spell_opaque(&mut self, ty: Type) -> ir::Type {
        let (opcode, scalar, sizes) = match ty {
            Type::CoopMatrix(scalar, id) if self.parts[id].len() == 3 => {
                (Opcode::TypeCooperativeMatrixNV, Some(scalar), self.parts[id].to_vec())
            }
            Type::CoopMatrix(scalar, id) => {
                (Opcode::TypeCooperativeMatrixKHR, Some(scalar), self.parts[id].to_vec())
            }
            Type::TensorLayout(id) => (Opcode::TypeTensorLayoutNV, None, self.parts[id].to_vec()),
            Type::TensorView(id) => (Opcode::TypeTensorViewNV, None, self.parts[id].to_vec()),
            Type::Tensor(scalar, rank) => (Opcode::TypeTensorARM, Some(scalar), vec![rank]),
            _ => unreachable!("{ty:?} is not opaque"),
        };
        self.opaque_type(opcode, scalar, &sizes)
    }

    fn opaque_type(&mut self, opcode: Opcode, scalar: Option<Scalar>, sizes: &[Size]) -> ir::Type {
        let mut operands =
            Vec::from_iter(scalar.map(|it| OpaqueOperand::Type(self.lower(Type::Scalar(it)))));
        for (index, &size) in sizes.iter().enumerate() {
            operands.push(OpaqueOperand::Value(match (opcode, index, size) {
                (Opcode::TypeTensorViewNV, 1, Size::Fixed(bit)) => {
                    self.constant(Scalar::Bool, bit.into()).value
                }
                _ => self.size_value(size),
            }));
        }
        ir::Type::Opaque(Opaque { opcode, operands, decorations: Vec::new() })
    }

    fn spell_record(&mut self, id: RecordId, layout: Option<Layout>) -> (ir::Type, u64, u64) {
        let record = self.records[id].clone();
        let (mut next, mut size, mut alignment, mut members) = (0, 0, 1, Vec::new());
        for field in record.fields.iter() {
            let layout = layout.map(|layout| layout.ordered(field.row_major));
            let part = self.lower_in(field.ty, layout);
            let wanted = part.alignment.max(field.alignment.unwrap_or(1).into());
            let offset = match field.offset {
                Some(offset) => round_up(offset.into(), field.alignment.unwrap_or(1).into()),
                None => round_up(next, wanted),
            };
            next = offset.saturating_add(part.size);
            (size, alignment) = (size.max(next), alignment.max(part.alignment));
            let matrix = match (layout, self.parts.innermost(field.ty)) {
                (Some(layout), Type::Matrix { scalar, columns, rows }) => Some(MatrixLayout {
                    stride: layout.matrix(scalar, columns, rows).0 as u32,
                    row_major: layout.row_major,
                }),
                _ => None,
            };
            members.push(Member {
                name: Some(self.text(field.name).to_owned()),
                ty: part.id,
                offset: layout.map(|_| offset as u32),
                matrix,
                decorations: [self.memory_decorations(field.flags), field.decorations.clone()]
                    .concat(),
            });
        }
        if let Some(Layout { packing: packing @ (Packing::Std140 | Packing::Std430), .. }) = layout
        {
            alignment = packing.aggregate(alignment);
            size = round_up(size, alignment);
        }
        let name = record.name.map(|name| self.text(name).to_owned());
        let body = ir::Struct { name, members, block: record.block.is_some() };
        let structs = &mut self.context.types.structs;
        let id = match record.block.filter(|block| Some(block.layout) == layout) {
            Some(block) => block.id,
            None => structs.push(ir::Struct::default()),
        };
        structs[id] = body;
        (ir::Type::Struct(id), size, alignment)
    }

    /// Vulkan's memory model says on each access what the older one says in two of these.
    pub(super) fn memory_decorations(&self, flags: Flags) -> Vec<Decorated> {
        let is_old = !self.has_vulkan_model();
        let all = [
            (Decoration::NonWritable, flags.has(Flag::ReadOnly)),
            (Decoration::NonReadable, flags.has(Flag::WriteOnly)),
            (Decoration::Restrict, flags.has(Flag::Restrict)),
            (Decoration::Volatile, is_old && flags.has(Flag::Volatile)),
            (Decoration::Coherent, is_old && flags.coherence().is_some()),
        ];
        let applying = all.into_iter().filter(|&(_, applies)| applies);
        applying.map(|(decoration, _)| Decorated { decoration, literals: Vec::new() }).collect()
    }
}
