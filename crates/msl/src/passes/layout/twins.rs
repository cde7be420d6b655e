//! The types that C++ lays out as the kernel's own are in memory.
//!
//! A twin has C arrays, a member for each gap, packed vectors where they have to be, and matrices
//! as arrays. What even so would overlap its neighbour is left out, and reached by its offset.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_ir::{
    Context, MatrixLayout, Member, Opaque, OpaqueOperand, Scalar, Size, Struct, StructId, Type,
    TypeId, Types,
};
use spirula_spirv::{Opcode, StorageClass};

use super::packing::Packed;

/// The stride that tells a C array from a `metal::array`. No array of the kernel's has it.
pub const C_ARRAY: Option<u32> = Some(0);

/// A type of the kernel's, and all that decides how it lies in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Declared {
    pub ty: TypeId,
    pub matrix: Option<MatrixLayout>,
    /// Whether offsets and strides rule. If not, C++ may lay it out as it likes.
    pub is_explicit: bool,
}

/// How to get from a twin to that of a part.
#[derive(Clone, Copy)]
pub enum Step {
    /// The twin is that of its only part.
    Stay,
    Member(u32),
    Element,
    /// The element is a struct of the part and padding.
    PaddedElement,
    /// By this many bytes, for each step of the index if there is one.
    Bytes(u32),
}

pub struct Twins {
    packed: Packed,
    is_shared_explicit: bool,
    types: FxHashMap<Declared, TypeId>,
    /// For each twin of a struct, the steps to the members of that.
    members: FxHashMap<TypeId, Vec<Step>>,
    padded: FxHashMap<(TypeId, u32), TypeId>,
    /// Pointers to what is already a twin.
    pointers: FxHashMap<TypeId, TypeId>,
    unfinished: Vec<(Declared, StructId)>,
}

/// The vector that a packed one holds.
pub fn unpacked(types: &Types, ty: TypeId) -> Option<TypeId> {
    opaque_part(types, ty, Opcode::TypeVector)
}

/// The element of a `simdgroup_matrix`.
pub fn tile_element(types: &Types, ty: TypeId) -> Option<TypeId> {
    opaque_part(types, ty, Opcode::TypeCooperativeMatrixKHR)
}

fn opaque_part(types: &Types, ty: TypeId, wanted: Opcode) -> Option<TypeId> {
    match &types[ty] {
        Type::Opaque(Opaque { opcode, operands, .. }) if *opcode == wanted => match operands[..] {
            [OpaqueOperand::Type(part), ..] => Some(part),
            _ => None,
        },
        _ => None,
    }
}

/// The size and the alignment of a twin in C++.
pub fn footprint(types: &Types, ty: TypeId) -> (u64, u64) {
    measure(types, ty, &mut FxHashMap::default())
}

/// A struct may hold another many times over, and that one another.
fn measure(types: &Types, ty: TypeId, known: &mut FxHashMap<TypeId, (u64, u64)>) -> (u64, u64) {
    if let Some(&footprint) = known.get(&ty) {
        return footprint;
    }
    let (vector, count) = (unpacked(types, ty), u64::from(types.part_count(ty).unwrap_or(1)));
    let footprint = match (&types[ty], vector) {
        (_, Some(vector)) => {
            let (size, alignment) = measure(types, types.component(vector), known);
            (size * u64::from(types.part_count(vector).unwrap_or(1)), alignment)
        }
        (&Type::Vector { element, .. }, _) => {
            let size = measure(types, element, known).0 * count.next_power_of_two();
            (size, size)
        }
        (&Type::Array { element, .. }, _) => {
            let (size, alignment) = measure(types, element, known);
            (size.saturating_mul(count), alignment)
        }
        (&Type::Struct(id), _) => {
            let members =
                types.structs[id].members.iter().map(|member| measure(types, member.ty, known));
            let (end, most) = members.fold((0u64, 1), |(end, most), (size, alignment)| {
                (round_up(end, alignment).saturating_add(size), alignment.max(most))
            });
            (round_up(end.max(1), most), most)
        }
        _ => types.scalar(ty).map_or((1, 1), |it| (it.bytes().into(), it.bytes().into())),
    };
    known.insert(ty, footprint);
    footprint
}

pub fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(size)
}

fn c_array(types: &mut Types, element: TypeId, count: Option<Size>) -> TypeId {
    types.intern(Type::Array { element, count, stride: C_ARRAY })
}

fn member(name: Option<String>, ty: TypeId) -> Member {
    Member { name, ty, offset: None, matrix: None, decorations: Vec::new() }
}

fn padding(types: &mut Types, bytes: u64) -> Member {
    let byte = types.of(Scalar::I8);
    member(Some("padding".into()), c_array(types, byte, Some(Size::Fixed(bytes as u32))))
}

impl Twins {
    pub fn new(context: &Context) -> Self {
        let (types, members, padded, pointers, unfinished) = Default::default();
        Self {
            packed: super::packing::packed_vectors(context),
            is_shared_explicit: has_shared_blocks(context),
            types,
            members,
            padded,
            pointers,
            unfinished,
        }
    }

    /// What a pointer of this class points to, unless that is a thread's own and needs no twin.
    pub fn declared(&self, class: StorageClass, ty: TypeId) -> Option<Declared> {
        let is_explicit = match class {
            StorageClass::Function | StorageClass::Private => return None,
            StorageClass::Workgroup => self.is_shared_explicit,
            _ => class != StorageClass::UniformConstant,
        };
        Some(Declared { ty, matrix: None, is_explicit })
    }

    /// What stands for a type of pointer, if it leads out of a thread's own memory.
    pub fn pointer(&mut self, context: &mut Context, old: TypeId) -> Option<TypeId> {
        let new = self.pointer_ahead(context, old);
        while let Some((declared, id)) = self.unfinished.pop() {
            self.fill(context, declared, id);
        }
        new
    }

    /// A struct behind it may be left unfinished, since it may hold the one that is being made.
    fn pointer_ahead(&mut self, context: &mut Context, old: TypeId) -> Option<TypeId> {
        if let Some(&known) = self.pointers.get(&old) {
            return Some(known);
        }
        let (class, ty) = context.types.pointee(old)?;
        let declared = self.declared(class, ty)?;
        let new = match context.types[ty] {
            Type::Array { element, count, .. }
                if context.is_block(element) && class != StorageClass::PhysicalStorageBuffer =>
            {
                let buffer = context.types.pointer(class, element);
                let buffer = self.pointer_ahead(context, buffer)?;
                descriptor_array(&mut context.types, buffer, count)
            }
            _ => {
                let twin = self.ahead(context, declared);
                context.types.pointer(class, twin)
            }
        };
        self.pointers.extend([(old, new), (new, new)]);
        Some(new)
    }

    pub fn pointer_to(&mut self, types: &mut Types, class: StorageClass, twin: TypeId) -> TypeId {
        let pointer = types.pointer(class, twin);
        self.pointers.insert(pointer, pointer);
        pointer
    }

    pub fn of(&mut self, context: &mut Context, declared: Declared) -> TypeId {
        let twin = self.ahead(context, declared);
        if let Some(at) = self.unfinished.iter().position(|&(it, _)| it == declared) {
            let (_, id) = self.unfinished.swap_remove(at);
            self.fill(context, declared, id);
        }
        twin
    }

    fn ahead(&mut self, context: &mut Context, declared: Declared) -> TypeId {
        if let Some(&twin) = self.types.get(&declared) {
            return twin;
        }
        let Declared { ty, is_explicit, .. } = declared;
        let twin = match context.types[ty] {
            Type::Pointer { .. } => self.pointer_ahead(context, ty).unwrap_or(ty),
            Type::Vector { element, count } if context.types[element] == Type::Bool => {
                c_array(&mut context.types, element, Some(count))
            }
            Type::Vector { element, count } => {
                let kind = context.types.scalar(element).zip(count.fixed());
                let operands = vec![OpaqueOperand::Type(ty)];
                let packed = Type::Opaque(Opaque {
                    opcode: Opcode::TypeVector,
                    operands,
                    decorations: Vec::new(),
                });
                if is_explicit && kind.is_some_and(|it| self.packed.contains(&it)) {
                    context.types.intern(packed)
                } else {
                    ty
                }
            }
            Type::Array { .. } | Type::Matrix { .. } => {
                let (part, count) = elements(&mut context.types, declared);
                let (_, element) = self.element(context, declared, part);
                c_array(&mut context.types, element, count)
            }
            Type::Struct(id) => match only_array(&context.types, id) {
                Some(&Member { ty, matrix, .. }) => {
                    self.of(context, Declared { ty, matrix, ..declared })
                }
                None => {
                    let name = context.types.structs[id].name.clone();
                    let id = context.types.structs.push(Struct { name, ..Struct::default() });
                    self.unfinished.push((declared, id));
                    context.types.intern(Type::Struct(id))
                }
            },
            _ => ty,
        };
        self.types.insert(declared, twin);
        twin
    }

    /// The step into an array or a matrix, and the type of the twin's elements.
    pub fn element(
        &mut self,
        context: &mut Context,
        whole: Declared,
        part: Declared,
    ) -> (Step, TypeId) {
        let twin = self.of(context, part);
        let stride = match (&context.types[whole.ty], whole.matrix) {
            (&Type::Array { stride, .. }, _) => stride,
            (_, matrix) => matrix.map(|it| it.stride),
        };
        let (size, alignment) = footprint(&context.types, twin);
        match stride.filter(|_| whole.is_explicit) {
            Some(stride) if u64::from(stride) < size || u64::from(stride) % alignment != 0 => {
                (Step::Bytes(stride), context.types.of(Scalar::I8))
            }
            Some(stride) if u64::from(stride) > size => {
                let padded = self.padded.entry((twin, stride)).or_insert_with(|| {
                    let types = &mut context.types;
                    let members = vec![
                        member(Some("value".into()), twin),
                        padding(types, u64::from(stride) - size),
                    ];
                    let id = types.structs.push(Struct {
                        name: Some("padded".into()),
                        members,
                        block: false,
                    });
                    types.intern(Type::Struct(id))
                });
                (Step::PaddedElement, *padded)
            }
            _ => (Step::Element, twin),
        }
    }

    /// The step to a member of a struct.
    pub fn member(&mut self, context: &mut Context, whole: Declared, index: u32) -> Step {
        let twin = self.of(context, whole);
        self.members.get(&twin).map_or(Step::Stay, |steps| steps[index as usize])
    }

    fn fill(&mut self, context: &mut Context, declared: Declared, id: StructId) {
        let Type::Struct(original) = context.types[declared.ty] else { return };
        let mut sorted: Vec<_> =
            context.types.structs[original].members.iter().cloned().enumerate().collect();
        sorted
            .iter_mut()
            .for_each(|(_, member)| member.offset = member.offset.filter(|_| declared.is_explicit));
        sorted.sort_by_key(|(_, member)| member.offset);
        let (mut members, mut steps, mut end) = (Vec::new(), vec![Step::Stay; sorted.len()], 0);
        for (index, Member { name, ty, offset, matrix, .. }) in sorted {
            let twin = self.of(context, Declared { ty, matrix, ..declared });
            let (size, alignment) = footprint(&context.types, twin);
            let start = offset.map_or(round_up(end, alignment), u64::from);
            if start < end || start % alignment != 0 {
                steps[index] = Step::Bytes(start as u32);
                continue;
            } else if start > round_up(end, alignment) {
                members.push(padding(&mut context.types, start - end));
            }
            (steps[index], end) = (Step::Member(members.len() as u32), start.saturating_add(size));
            members.push(member(name, twin));
        }
        context.types.structs[id].members = members;
        self.members.insert(context.types.intern(Type::Struct(id)), steps);
    }
}

/// The member of a block that is only a runtime array, which reads best as a plain pointer.
pub fn only_array(types: &Types, id: StructId) -> Option<&Member> {
    let [only @ Member { offset: Some(0), .. }] = &types.structs[id].members[..] else {
        return None;
    };
    let Type::Array { element, count: None, .. } = types[only.ty] else { return None };
    (!holds_pointer(types, element)).then_some(only)
}

/// Whether shared memory is in blocks, which have an explicit layout and all start at one place.
pub fn has_shared_blocks(context: &Context) -> bool {
    let mut contents = context.globals.ids().map(|global| context.contents(global));
    contents.any(|(class, ty)| class == StorageClass::Workgroup && context.is_block(ty))
}

fn holds_pointer(types: &Types, ty: TypeId) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match types[ty] {
            _ if !seen.insert(ty) => {}
            Type::Pointer { .. } => return true,
            Type::Struct(id) => pending.extend(types.structs[id].members.iter().map(|it| it.ty)),
            Type::Array { element, .. } => pending.push(element),
            _ => {}
        }
    }
    false
}

/// What an array or a matrix is an array of in memory, and how many of those it has.
pub fn elements(types: &mut Types, whole: Declared) -> (Declared, Option<Size>) {
    let (ty, count) = match types[whole.ty] {
        Type::Matrix { column, count } if whole.matrix.is_some_and(|it| it.row_major) => {
            let row = Type::Vector { element: types.component(column), count };
            (types.intern(row), types.part_count(column).map(Size::Fixed))
        }
        Type::Matrix { column: ty, count } | Type::Vector { element: ty, count } => {
            (ty, Some(count))
        }
        Type::Array { element, count, .. } => (element, count),
        _ => unreachable!("only a composite is indexed"),
    };
    let is_array = matches!(types[whole.ty], Type::Array { .. });
    (Declared { ty, matrix: whole.matrix.filter(|_| is_array), ..whole }, count)
}

/// The pointer to an array of buffers: each thread's own array of pointers to them, or if it has
/// any length, the host's array of their addresses.
fn descriptor_array(types: &mut Types, buffer: TypeId, count: Option<Size>) -> TypeId {
    let (class, element, stride) = match count {
        Some(_) => (StorageClass::Private, buffer, None),
        None => (StorageClass::Uniform, types.of(Scalar::I64), C_ARRAY),
    };
    let array = types.intern(Type::Array { element, count, stride });
    types.pointer(class, array)
}
