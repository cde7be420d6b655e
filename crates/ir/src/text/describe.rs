//! Types in a few words, for messages.

use crate::{Context, Size, Type, TypeId};

impl Context {
    /// A type as the text form spells it, except that a struct or an opaque type is only named.
    pub fn describe(&self, ty: TypeId) -> String {
        let size = |size| match size {
            Size::Fixed(count) => count.to_string(),
            Size::Constant(id) => self.constants.names.get(&id).map_or("?", String::as_str).into(),
        };
        let stride =
            |stride: Option<u32>| stride.map(|it| format!(" stride {it}")).unwrap_or_default();
        match self.types[ty] {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
            Type::Float(format) => format.to_string(),
            Type::Vector { element, count } => {
                format!("vec<{}, {}>", self.describe(element), size(count))
            }
            Type::Matrix { column, count } => {
                format!("mat<{}, {}>", self.describe(column), size(count))
            }
            Type::Array { element, count, stride: bytes } => {
                let count = count.map(|count| format!(", {}", size(count))).unwrap_or_default();
                format!("array<{}{count}{}>", self.describe(element), stride(bytes))
            }
            Type::Pointer { class, pointee, stride: bytes } => {
                format!("ptr<{class}, {}{}>", self.describe(pointee), stride(bytes))
            }
            Type::Struct(id) => match &self.types.structs[id].name {
                Some(name) if !name.is_empty() => format!("struct {name}"),
                _ => format!("struct #{}", spirula_base::Index::index(id)),
            },
            Type::Opaque(ref opaque) => opaque.opcode.to_string(),
        }
    }

    pub(crate) fn describe_all(&self, types: &[TypeId]) -> String {
        let types: Vec<_> = types.iter().map(|&ty| self.describe(ty)).collect();
        format!("({})", types.join(", "))
    }
}
