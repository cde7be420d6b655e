//! Types as messages spell them.

use spirula_base::Error;
use spirula_ir::Size;

use super::Checker;
use crate::types::Type;
use crate::unit::Span;

impl Checker<'_> {
    /// In backquotes.
    pub fn describe(&self, ty: Type) -> String {
        format!("`{}`", self.spell_type(ty))
    }

    pub(super) fn spell_type(&self, ty: Type) -> String {
        let list = |id| {
            let sizes: &[Size] = &self.parts[id];
            sizes.iter().map(|&size| self.spell_size(size)).collect::<Vec<_>>().join(", ")
        };
        ty.keyword().unwrap_or_else(|| match ty {
            Type::Vector(scalar, count) => format!("vector<{scalar}, {}>", self.spell_size(count)),
            Type::CoopVector(scalar, count) => {
                format!("coopvecNV<{scalar}, {}>", self.spell_size(count))
            }
            Type::CoopMatrix(scalar, id) => format!("coopmat<{scalar}, {}>", list(id)),
            Type::TensorLayout(id) => format!("tensorLayoutNV<{}>", list(id)),
            Type::TensorView(id) => format!("tensorViewNV<{}>", list(id)),
            Type::Tensor(scalar, rank) => format!("tensorARM<{scalar}, {}>", self.spell_size(rank)),
            Type::Record(id) | Type::Reference(id) => {
                self.records[id].name.map_or("struct", |name| self.text(name)).to_owned()
            }
            Type::Array(..) => {
                let (mut text, mut rest) = (self.spell_type(self.parts.innermost(ty)), ty);
                while let Type::Array(element, count) = rest {
                    text += &format!("[{}]", count.map_or(String::new(), |it| self.spell_size(it)));
                    rest = self.parts[element];
                }
                text
            }
            _ => "spirv_type".to_owned(),
        })
    }

    fn spell_size(&self, size: Size) -> String {
        match size {
            Size::Fixed(count) => count.to_string(),
            Size::Constant(id) => {
                self.context.constants.names.get(&id).map_or("...", |it| it).to_owned()
            }
        }
    }

    /// The error for a value of the wrong type, where `wanted` is not just one type.
    pub fn wrong_type(&self, span: Span, wanted: &str, found: Type) -> Error {
        self.unit.error(span, format!("expected {wanted}, found {}", self.describe(found)))
    }

    pub fn mismatch(&self, span: Span, wanted: Type, found: Type) -> Error {
        let error = self.wrong_type(span, &self.describe(wanted), found);
        let converts = wanted.scalar().is_some_and(|scalar| found.with_scalar(scalar) == wanted);
        if converts || wanted.length().is_some() && found.is_scalar() {
            error.with_help(format!("convert it with `{}(...)`", self.spell_type(wanted)))
        } else {
            error
        }
    }
}
