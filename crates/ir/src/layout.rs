//! Where each scalar of a type lies in memory.
//!
//! Explicit offsets and strides rule. A type without them is packed, with each scalar aligned to
//! its own size. Sizes saturate, so an absurd type is merely too large.

use spirula_base::{Index, IndexVec};
use spirula_spirv::StorageClass;

use crate::{Context, GlobalId, MatrixLayout, Scalar, Type, TypeId, Types};

/// A type in memory. The layout of a matrix is not in its type but in the member that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    pub ty: TypeId,
    matrix: Option<MatrixLayout>,
}

impl From<TypeId> for Placed {
    fn from(ty: TypeId) -> Self {
        Self { ty, matrix: None }
    }
}

#[derive(Clone, Debug)]
struct Layout {
    /// Not counting a runtime array.
    size: u64,
    alignment: u64,
    scalars: u64,
    offsets: Vec<u64>,
}

/// The layouts of all the types of a specialized module.
pub struct Layouts<'a> {
    types: &'a Types,
    layouts: IndexVec<TypeId, Option<Layout>>,
}

impl<'a> Layouts<'a> {
    pub fn new(types: &'a Types) -> Self {
        let mut this = Self { types, layouts: types.iter().map(|_| None).collect() };
        (0..this.layouts.len()).for_each(|index| this.compute(TypeId::new(index)));
        this
    }

    /// Bytes from the start of a value to the end of it, not counting a runtime array.
    pub fn size(&self, placed: impl Into<Placed>) -> u64 {
        let placed = placed.into();
        match (&self.types[placed.ty], self.types.part_count(placed.ty)) {
            (Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. }, Some(count @ 1..)) => {
                let (stride, element) = self.element(placed);
                stride.saturating_mul(u64::from(count) - 1).saturating_add(self.size(element))
            }
            _ => self.layout(placed.ty).size,
        }
    }

    /// The size of the widest scalar in a value, or 1 if it holds none.
    pub fn alignment(&self, ty: TypeId) -> u64 {
        self.layout(ty).alignment
    }

    /// How many scalars a value holds.
    pub fn scalar_count(&self, ty: TypeId) -> u64 {
        self.layout(ty).scalars
    }

    /// The stride and the element of a vector, matrix or array.
    pub fn element(&self, placed: Placed) -> (u64, Placed) {
        let ty = self.types.part(placed.ty, 0).expect("only a composite has elements");
        let stride = match (&self.types[placed.ty], placed.matrix) {
            (Type::Array { stride: Some(stride), .. }, _) => (*stride).into(),
            (Type::Matrix { .. }, Some(MatrixLayout { row_major: false, stride }))
            | (Type::Vector { .. }, Some(MatrixLayout { row_major: true, stride })) => {
                stride.into()
            }
            (Type::Matrix { .. }, Some(_)) => self.layout(self.types.component(ty)).size,
            _ => align(self.layout(ty).size, self.layout(ty).alignment),
        };
        (stride, Placed { ty, ..placed })
    }

    /// How far one step of a `PtrAccessChain` moves a pointer of this type.
    pub fn pointer_stride(&self, pointer: TypeId) -> u64 {
        match self.types[pointer] {
            Type::Pointer { stride: Some(stride), .. } => stride.into(),
            Type::Pointer { pointee, .. } => self.size(pointee),
            _ => unreachable!("only a pointer is stepped"),
        }
    }

    /// The offset and the part at a constant index of any composite.
    pub fn part(&self, placed: Placed, index: u32) -> (u64, Placed) {
        if let Type::Struct(id) = self.types[placed.ty] {
            let member = &self.types.structs[id].members[index as usize];
            return (
                self.layout(placed.ty).offsets[index as usize],
                Placed { ty: member.ty, matrix: member.matrix },
            );
        }
        let (stride, element) = self.element(placed);
        (stride.saturating_mul(index.into()), element)
    }

    /// The offset of each scalar, in the order of the value's parts.
    pub fn scalars(&self, placed: impl Into<Placed>) -> Vec<(u64, Scalar)> {
        let mut scalars = Vec::new();
        self.collect_scalars(placed.into(), 0, &mut scalars);
        scalars
    }

    fn collect_scalars(&self, placed: Placed, offset: u64, scalars: &mut Vec<(u64, Scalar)>) {
        if let Some(scalar) = self.types.scalar(placed.ty) {
            scalars.push((offset, scalar));
        } else if self.scalar_count(placed.ty) > 0 {
            for index in 0..self.types.part_count(placed.ty).unwrap_or(0) {
                let (part_offset, part) = self.part(placed, index);
                self.collect_scalars(part, offset.saturating_add(part_offset), scalars);
            }
        }
    }

    fn layout(&self, ty: TypeId) -> &Layout {
        self.layouts[ty].as_ref().expect("parts are laid out before the whole")
    }

    fn compute(&mut self, ty: TypeId) {
        if self.layouts[ty].is_some() {
            return;
        }
        let types = self.types;
        let mut layout = Layout { size: 0, alignment: 1, scalars: 0, offsets: Vec::new() };
        if let Some(scalar) = types.scalar(ty) {
            (layout.size, layout.alignment, layout.scalars) =
                (scalar.bytes().into(), scalar.bytes().into(), 1);
        } else if let Type::Struct(id) = types[ty] {
            for member in &types.structs[id].members {
                self.compute(member.ty);
                let &Layout { alignment, scalars, .. } = self.layout(member.ty);
                let offset = member.offset.map_or(align(layout.size, alignment), u64::from);
                let size = self.size(Placed { ty: member.ty, matrix: member.matrix });
                layout.offsets.push(offset);
                layout.size = layout.size.max(offset.saturating_add(size));
                layout.alignment = layout.alignment.max(alignment);
                layout.scalars = layout.scalars.saturating_add(scalars);
            }
        } else if let Some(element) = types.part(ty, 0) {
            self.compute(element);
            let count = types.part_count(ty).unwrap_or(0);
            layout.size = if count == 0 { 0 } else { self.size(ty) };
            layout.alignment = self.layout(element).alignment;
            layout.scalars = self.layout(element).scalars.saturating_mul(count.into());
        }
        self.layouts[ty] = Some(layout);
    }
}

impl Context {
    /// The bytes of shared memory among `globals`, without padding. Blocks overlap.
    pub fn shared_bytes(
        &self,
        layouts: &Layouts,
        globals: impl IntoIterator<Item = GlobalId>,
    ) -> u64 {
        let contents = globals.into_iter().map(|global| self.contents(global));
        let shared = contents.filter(|&(class, _)| class == StorageClass::Workgroup);
        shared.fold(0, |total, (_, ty)| match self.is_block(ty) {
            true => total.max(layouts.size(ty)),
            false => total.saturating_add(layouts.size(ty)),
        })
    }
}

fn align(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
