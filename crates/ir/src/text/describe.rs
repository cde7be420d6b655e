//! Spells types, for the text form and for messages.

use spirula_base::Index;

use crate::reach::Item;
use crate::{Context, Size, Type, TypeId};

impl Context {
    /// A type in a few words, for a message.
    pub fn describe(&self, ty: TypeId) -> String {
        self.spell(ty, &|item| match item {
            Item::Constant(id) => self.constants.names.get(&id).cloned().unwrap_or("?".into()),
            Item::Type(ty) => match self.types[ty] {
                Type::Struct(id) => match &self.types.structs[id].name {
                    Some(name) if !name.is_empty() => format!("struct {name}"),
                    _ => format!("struct #{}", id.index()),
                },
                Type::Opaque(ref opaque) => opaque.opcode.to_string(),
                _ => self.describe(ty),
            },
            Item::Global(_) => "?".into(),
        })
    }

    pub(crate) fn describe_all(&self, types: &[TypeId]) -> String {
        let types: Vec<_> = types.iter().map(|&ty| self.describe(ty)).collect();
        format!("({})", types.join(", "))
    }

    /// `name` spells structs, opaque types and the constants that are lengths.
    pub(super) fn spell(&self, ty: TypeId, name: &dyn Fn(Item) -> String) -> String {
        let part = |ty| self.spell(ty, name);
        let size = |size| match size {
            Size::Fixed(count) => format!(", {count}"),
            Size::Constant(constant) => format!(", {}", name(Item::Constant(constant))),
        };
        let step =
            |stride: Option<u32>| stride.map(|it| format!(" stride {it}")).unwrap_or_default();
        match self.types[ty] {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
            Type::Float(format) => format.to_string(),
            Type::Vector { element, count } => format!("vec<{}{}>", part(element), size(count)),
            Type::Matrix { column, count } => format!("mat<{}{}>", part(column), size(count)),
            Type::Array { element, count, stride } => {
                let count = count.map(size).unwrap_or_default();
                format!("array<{}{count}{}>", part(element), step(stride))
            }
            Type::Pointer { class, pointee, stride } => {
                format!("ptr<{class}, {}{}>", part(pointee), step(stride))
            }
            Type::Struct(_) | Type::Opaque(_) => name(Item::Type(ty)),
        }
    }
}
