//! Names for types, and where the members of structs lie.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;
use spirula_ir::{Context, Layouts, Opaque, OpaqueOperand, Placed, Size, StructId, Type, TypeId};
use spirula_spirv::{Dim, ImageFormat, Opcode};

#[derive(Debug, Serialize)]
pub struct Struct {
    pub name: String,
    /// In bytes, up to the end of the last member, of which a runtime array takes none.
    pub size: u64,
    pub members: Vec<Member>,
}

#[derive(Debug, Serialize)]
pub struct Member {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub ty: String,
    pub offset: u64,
    /// `None` for a runtime array.
    pub size: Option<u64>,
    /// Of an array and of the arrays in it, the outermost first.
    pub array_strides: Vec<u64>,
    pub matrix_stride: Option<u32>,
    pub row_major: bool,
}

/// Names types, and remembers the structs that the names mention.
pub(crate) struct Names<'a> {
    pub context: &'a Context,
    layouts: &'a Layouts<'a>,
    structs: IndexMap<StructId, (TypeId, String)>,
    taken: HashSet<String>,
}

impl<'a> Names<'a> {
    pub fn new(context: &'a Context, layouts: &'a Layouts<'a>) -> Self {
        Self { context, layouts, structs: IndexMap::new(), taken: HashSet::new() }
    }

    /// `f32`, `f16x4`, `mat4x3<f32>`, `u32[2][]`, `Node*` or `tensor<i32, 4>`.
    pub fn name(&mut self, ty: TypeId) -> String {
        let types = &self.context.types;
        match types[ty] {
            Type::Vector { element, count } => format!("{}x{}", self.name(element), length(count)),
            Type::Matrix { column, count } => {
                let rows = types.part_count(column).unwrap_or_default();
                format!("mat{}x{rows}<{}>", length(count), self.name(types.component(column)))
            }
            Type::Array { .. } => {
                let (mut element, mut lengths) = (ty, String::new());
                while let Type::Array { element: inner, count, .. } = types[element] {
                    lengths += &format!("[{}]", count.map(length).unwrap_or_default());
                    element = inner;
                }
                self.name(element) + &lengths
            }
            Type::Pointer { pointee, .. } => self.name(pointee) + "*",
            Type::Struct(id) => self.struct_name(id, ty),
            Type::Opaque(ref opaque) => self.opaque_name(opaque),
            _ => self.context.describe(ty),
        }
    }

    /// Compilers repeat a struct for each layout that it has, so a repeated name gets a number.
    fn struct_name(&mut self, id: StructId, ty: TypeId) -> String {
        let number = self.structs.len() + 1;
        let choose = || {
            let given = self.context.types.structs[id].name.as_deref().unwrap_or_default();
            let name = match given {
                "" => format!("struct#{number}"),
                _ if self.taken.contains(given) => format!("{given}#{number}"),
                _ => given.to_owned(),
            };
            self.taken.insert(name.clone());
            (ty, name)
        };
        self.structs.entry(id).or_insert_with(choose).1.clone()
    }

    fn opaque_name(&mut self, opaque: &Opaque) -> String {
        use OpaqueOperand::{Literal, Type};
        match (opaque.opcode, &opaque.operands[..]) {
            (Opcode::TypeTensorARM, &[Type(element), ref rest @ ..]) => {
                let rank = rest.first().and_then(|&rank| number(self.context, rank));
                let rank = rank.map(|rank| format!(", {rank}")).unwrap_or_default();
                format!("tensor<{}{rank}>", self.name(element))
            }
            (Opcode::TypeSampledImage, &[Type(image)]) => self.name(image),
            (
                Opcode::TypeImage,
                &[
                    Type(texel),
                    Literal(dim),
                    _,
                    Literal(layered),
                    Literal(ms),
                    _,
                    Literal(format),
                    ..,
                ],
            ) => {
                let suffixes = ["", "MS"][usize::from(ms != 0)].to_owned()
                    + ["", "Array"][usize::from(layered != 0)];
                let format =
                    if format == 0 { String::new() } else { format!(", {}", ImageFormat(format)) };
                format!("image{}{suffixes}<{}{format}>", Dim(dim), self.name(texel))
            }
            (opcode, _) => opcode.to_string().replacen("OpType", "", 1),
        }
    }

    /// The size and the members of `ty`, if it is a struct.
    pub fn layout(&mut self, ty: TypeId) -> Option<(u64, Vec<Member>)> {
        let (types, layouts) = (&self.context.types, self.layouts);
        let Type::Struct(id) = types[ty] else { return None };
        let members = (0..).zip(&types.structs[id].members).map(|(index, member)| {
            let (offset, placed) = layouts.part(ty.into(), index);
            let is_array = |placed: &Placed| matches!(types[placed.ty], Type::Array { .. });
            let element = |placed: &Placed| Some(layouts.element(*placed).1).filter(is_array);
            let arrays = std::iter::successors(Some(placed).filter(is_array), element);
            let is_sized = !matches!(types[member.ty], Type::Array { count: None, .. });
            Member {
                name: member.name.clone(),
                ty: self.name(member.ty),
                offset,
                size: is_sized.then(|| layouts.size(placed)),
                array_strides: arrays.map(|array| layouts.element(array).0).collect(),
                matrix_stride: member.matrix.map(|matrix| matrix.stride),
                row_major: member.matrix.is_some_and(|matrix| matrix.row_major),
            }
        });
        Some((layouts.size(ty), members.collect()))
    }

    /// Every struct that was named, and those that they lead to.
    pub fn into_structs(mut self) -> Vec<Struct> {
        let mut structs = Vec::new();
        while let Some((_, (ty, name))) = self.structs.get_index(structs.len()) {
            let (ty, name) = (*ty, name.clone());
            let (size, members) = self.layout(ty).unwrap_or_default();
            structs.push(Struct { name, size, members });
        }
        structs
    }
}

fn length(size: Size) -> String {
    size.fixed().map_or("?".into(), |count| count.to_string())
}

/// The value of an operand that is a known constant.
pub(crate) fn number(context: &Context, operand: OpaqueOperand) -> Option<u32> {
    match operand {
        OpaqueOperand::Value(value) => value.bits(context)?.try_into().ok(),
        _ => None,
    }
}
