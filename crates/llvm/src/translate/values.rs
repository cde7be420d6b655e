//! Operands: the results of instructions, constants and global variables.

use spirula_base::{Error, Result};
use spirula_spirv::{Decoration, Opcode, StorageClass};

use super::builder::{Section, Shape, Ty, Value};
use super::emit::ids;
use super::types::storage_class;
use super::{Translator, unsupported};
use crate::limits;
use crate::rounding::Rounding;
use crate::tree::{self, GlobalId, GlobalKind, Number, Operand};

impl<'m> Translator<'m> {
    /// An operand, with the SPIR-V type of its LLVM type.
    pub(super) fn value(&mut self, operand: &'m Operand) -> Result<Value> {
        let (value, ty) = (self.any_pointer(operand)?, self.ty(operand.ty)?);
        Ok(self.out.cast_pointer(value, ty))
    }

    pub(super) fn values(&mut self, operands: &'m [Operand]) -> Result<Vec<Value>> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    /// As [`Self::value`], but a pointer keeps the pointee and the storage class that it has.
    pub(super) fn any_pointer(&mut self, operand: &'m Operand) -> Result<Value> {
        self.depth += 1;
        // Through aliases, one operand may stand for any number of instructions.
        let has_room =
            limits::NESTING.check(self.depth).and(limits::OUTPUT_WORDS.check(self.out.word_count));
        let value = has_room.and_then(|()| match &operand.value {
            tree::Value::Local(local) => {
                self.body.values[*local].ok_or_else(|| self.missing(operand))
            }
            tree::Value::Global(id) => self.global(*id),
            tree::Value::Expression(operation) => self.operation(operation, Rounding::default()),
            _ => self.ty(operand.ty).and_then(|ty| self.constant(operand, ty)),
        });
        self.depth -= 1;
        value.map_err(self.module.at(operand.span))
    }

    fn missing(&self, operand: &'m Operand) -> Error {
        let name = self.module.text(operand.span);
        match self.built_in_pointer(operand) {
            Some(_) => unsupported("a use of a built-in variable other than a load"),
            None => Error::invalid(format!("`{name}` is used where it may not have been computed")),
        }
    }

    fn constant(&mut self, operand: &'m Operand, ty: Ty) -> Result<Value> {
        let parts = match &operand.value {
            tree::Value::Integer(bits) => return Ok(self.out.constant(ty, *bits)),
            tree::Value::Float(bits) => return Ok(self.out.constant(ty, (*bits).into())),
            tree::Value::Zero => return Ok(self.out.null(ty)),
            tree::Value::Undefined => return Ok(self.out.undefined(ty)),
            tree::Value::Splat(element) => vec![self.value(element)?; self.out.lanes(ty) as usize],
            tree::Value::Aggregate(parts) => {
                limits::CONSTANT_PARTS.check(parts.len() as u64)?;
                self.values(parts)?
            }
            tree::Value::Bytes(bytes) => {
                limits::CONSTANT_PARTS.check(bytes.len() as u64)?;
                let byte = self.out.scalar(Number::I8);
                bytes.iter().map(|&it| self.out.constant(byte, it.into())).collect()
            }
            tree::Value::Other(what) => return Err(unsupported(what)),
            _ => return Err(unsupported("this constant")),
        };
        let parts: Vec<_> = match self.out.shape(ty) {
            Shape::Numbers(_, 1) => return Ok(parts[0]),
            Shape::Numbers(Number::Integer(65..), _) => return Ok(self.out.construct(ty, &parts)),
            Shape::Numbers(..) => parts,
            _ if parts.is_empty() => return Ok(self.out.null(ty)),
            _ => parts.into_iter().map(|part| self.out.as_stored(part)).collect(),
        };
        Ok(match is_literal(operand) {
            true => {
                Value { id: self.out.declare(Opcode::ConstantComposite, Some(ty), ids(&parts)), ty }
            }
            false => self.out.construct(ty, &parts),
        })
    }

    fn global(&mut self, id: GlobalId) -> Result<Value> {
        let global = &self.module.globals[id];
        let name = self.module.text(global.spelling);
        if let Some(known) = self.variables.get(&id) {
            return known
                .ok_or_else(|| unsupported(format!("the use of `{name}` in its own initializer")));
        }
        let (initializer, is_constant, align) = match &global.kind {
            GlobalKind::Alias(target) => return self.any_pointer(target),
            GlobalKind::Variable { initializer, is_constant, align } => {
                (initializer, *is_constant, *align)
            }
            _ => return Err(unsupported(format!("a pointer to the function `{name}`"))),
        };
        let class = match global.space {
            0 | 4 if is_constant => StorageClass::UniformConstant,
            0 | 4 => StorageClass::CrossWorkgroup,
            space => storage_class(space)?,
        };
        let is_local =
            class == StorageClass::Workgroup && self.pointers.layout.size(global.content) > 0;
        if initializer.is_none() && !is_local {
            return Err(unsupported(format!("the external variable `{name}`")));
        }
        self.variables.insert(id, None);
        let variable = self.variable(id, class, initializer.as_ref())?;
        self.align(variable, align);
        self.variables.insert(id, Some(variable));
        Ok(variable)
    }

    fn variable(
        &mut self,
        id: GlobalId,
        class: StorageClass,
        initializer: Option<&'m Operand>,
    ) -> Result<Value> {
        let global = &self.module.globals[id];
        let line = std::mem::replace(&mut self.out.line, self.lines.of(global.spelling));
        let made_constants = std::mem::replace(&mut self.out.makes_constants, true);
        let content = self.stored_type(global.content)?;
        let initializer = initializer.filter(|it| !matches!(it.value, tree::Value::Undefined));
        if initializer.is_some_and(|it| !matches!(it.value, tree::Value::Zero)) {
            self.check_layout(global.content)?;
        }
        let initializer =
            initializer.map(|it| self.value(it)).transpose()?.map(|it| self.out.as_stored(it).id);
        let variable = Value { ty: self.out.ty(Shape::Pointer(class, content)), id: self.out.id() };
        let words = [self.out.type_id(variable.ty), variable.id, class.0];
        self.out.push(
            Section::Declarations,
            Opcode::Variable,
            words.into_iter().chain(initializer).collect(),
        );
        self.out.name(variable.id, &global.name);
        (self.out.line, self.out.makes_constants) = (line, made_constants);
        Ok(variable)
    }

    pub(super) fn align(&mut self, variable: Value, align: Option<u64>) {
        if let Some(align) = align.and_then(|it| it.try_into().ok()) {
            self.out.decorate(variable.id, Decoration::Alignment, &[align]);
        }
    }
}

/// Whether a constant has no address or expression in it.
fn is_literal(operand: &Operand) -> bool {
    match &operand.value {
        tree::Value::Aggregate(parts) => parts.iter().all(is_literal),
        tree::Value::Splat(element) => is_literal(element),
        tree::Value::Global(_) | tree::Value::Expression(_) => false,
        _ => true,
    }
}
