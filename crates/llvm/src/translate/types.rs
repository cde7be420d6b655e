//! The SPIR-V type of each LLVM type.

use spirula_base::{Error, Result};
use spirula_spirv::StorageClass;

use super::builder::{BOOL, Builder, Shape, Ty, Value};
use super::{Translator, unsupported};
use crate::limits;
use crate::tree::{Number, Type, TypeId};

pub fn storage_class(space: u32) -> Result<StorageClass> {
    Ok(match space {
        0 => StorageClass::Function,
        // The last two are Intel's, for the device's and the host's memory.
        1 | 5 | 6 => StorageClass::CrossWorkgroup,
        2 => StorageClass::UniformConstant,
        3 => StorageClass::Workgroup,
        4 => StorageClass::Generic,
        _ => return Err(unsupported(format!("address space {space}"))),
    })
}

impl Translator<'_> {
    pub(super) fn ty(&mut self, ty: TypeId) -> Result<Ty> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let shape = self.shape(ty)?;
        let translated = self.out.ty(shape);
        self.types.insert(ty, translated);
        if self.has_odd_layout(ty) {
            self.odd_layouts.insert(ty);
        }
        Ok(translated)
    }

    /// LLVM packs a vector's elements bit by bit, and aligns the widest integers to only 8 bytes.
    fn has_odd_layout(&self, ty: TypeId) -> bool {
        let types = &self.module.types;
        let is_wide = |&ty: &TypeId| {
            let elements = std::iter::successors(Some(ty), |&ty| match types[ty] {
                Type::Array { element, .. } => Some(element),
                _ => None,
            });
            elements.last().and_then(|it| types.bits(it)) > Some(64)
        };
        match &types[ty] {
            Type::Vector { count: 2.., element } => {
                !types.number(*element).is_some_and(Number::is_usual)
            }
            Type::Struct { fields, .. } if fields.iter().any(is_wide) => true,
            _ => types.members(ty).iter().any(|it| self.odd_layouts.contains(it)),
        }
    }

    /// For a translated type that goes to or from memory in one piece.
    pub(super) fn check_layout(&self, ty: TypeId) -> Result<()> {
        match self.odd_layouts.contains(&ty) {
            true => Err(unsupported(format!("a whole `{}` in memory", self.module.types.show(ty)))),
            false => Ok(()),
        }
    }

    fn shape(&mut self, ty: TypeId) -> Result<Shape> {
        let types = &self.module.types;
        if let Some(matrix) = self.pointers.matrices.get(ty) {
            return Ok(Shape::Matrix(matrix));
        }
        let (number, lanes) = (types.number(types.scalar(ty)), types.lanes(ty).unwrap_or(1));
        if let Some(number) = number.filter(|it| it.bits() <= 128) {
            return Ok(Shape::Numbers(number, lanes));
        }
        Ok(match &types[ty] {
            Type::Void => Shape::Void,
            Type::Pointer { space, .. } => {
                Shape::Pointer(storage_class(*space)?, self.out.scalar(Number::I8))
            }
            Type::Target { name, .. } if name == "spirv.Event" => Shape::Event,
            Type::Array { count: 0, .. } => {
                Shape::Struct { members: Vec::new(), is_packed: false, name: String::new() }
            }
            Type::Array { count, element } => {
                limits::ARRAY_LENGTH.check(*count)?;
                Shape::Array(self.member_type(*element)?, *count as u32)
            }
            Type::Struct { fields, is_packed } => {
                limits::MEMBERS.check(fields.len() as u64)?;
                let members =
                    fields.iter().map(|&it| self.member_type(it)).collect::<Result<_>>()?;
                let name = if let Type::Named { name, .. } = types.spelled(ty) {
                    name.clone()
                } else {
                    String::new()
                };
                Shape::Struct { members, is_packed: *is_packed, name }
            }
            _ => return Err(unsupported(format!("the type `{}`", types.show(ty)))),
        })
    }

    /// Every pointer is translated as 64 bits, which would move the members after a smaller one.
    fn member_type(&mut self, ty: TypeId) -> Result<Ty> {
        let stored = self.stored_type(ty)?;
        let is_address = matches!(self.out.shape(stored), Shape::Pointer(..) | Shape::Matrix(_));
        if is_address && self.module.pointer_bits() == 32 {
            return Err(narrow_pointers("a pointer or a matrix in an array or a struct"));
        }
        Ok(stored)
    }

    /// The type in memory and in aggregates, where a boolean is a byte.
    pub(super) fn stored_type(&mut self, ty: TypeId) -> Result<Ty> {
        let ty = self.ty(ty)?;
        Ok(if self.out.number(ty) == BOOL { self.out.like(ty, Number::I8) } else { ty })
    }

    /// What OpenCL C calls `uint*`, `float4*` or `half __attribute__((ext_vector_type(8)))*`.
    pub(super) fn pointee_named(&mut self, name: &str) -> Option<Ty> {
        let name = name.strip_suffix('*')?.trim();
        let (element, lanes) = match name.split_once(" __attribute__((ext_vector_type(") {
            Some((element, lanes)) => (element, lanes.trim_end_matches(')')),
            None => name.split_at(name.trim_end_matches(char::is_numeric).len()),
        };
        let lanes = if lanes.is_empty() {
            1
        } else {
            lanes.parse().ok().filter(|it| (2..=16).contains(it))?
        };
        Some(self.out.ty(Shape::Numbers(Number::named(element)?, lanes)))
    }
}

impl Builder {
    pub fn as_stored(&mut self, value: Value) -> Value {
        if self.number(value.ty) == BOOL { self.resize(value, 8, false) } else { value }
    }

    pub fn as_loaded(&mut self, stored: Value, ty: Ty) -> Value {
        if self.number(ty) == BOOL { self.resize(stored, 1, false) } else { stored }
    }
}

pub fn narrow_pointers(what: &str) -> Error {
    unsupported(format!("with 32-bit pointers, {what}"))
        .with_help("compile the kernel with -target spir64")
}
