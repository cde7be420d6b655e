//! The rank and the shape that a tensor variable declares, for a host to hold its arrays to.

use spirula_spirv::{Opcode, StorageClass};

use super::types::Declaration;
use crate::{
    ConstantId, ConstantKind, Context, GlobalId, OpaqueOperand, SpecValue, Specialization, Type,
    TypeId, Value,
};

/// What a tensor variable says of itself before specialization.
#[derive(Clone, Debug)]
pub struct DeclaredTensor {
    pub element: TypeId,
    rank: DeclaredSize,
    shape: Vec<DeclaredSize>,
}

/// A default, and the id of the specialization constant that replaces it.
type DeclaredSize = Option<(u64, Option<u32>)>;

/// A size is unknown if it is left out, or is computed from specialization constants.
impl DeclaredTensor {
    pub fn rank(&self, specialization: &Specialization) -> Option<i128> {
        specialized(self.rank, specialization)
    }

    pub fn size(&self, axis: usize, specialization: &Specialization) -> Option<i128> {
        specialized(*self.shape.get(axis)?, specialization)
    }
}

fn specialized(size: DeclaredSize, specialization: &Specialization) -> Option<i128> {
    let (default, id) = size?;
    match id.and_then(|id| specialization.constants.get(&id)) {
        Some(&SpecValue::Int(size)) => Some(size),
        Some(_) => None,
        None => Some(default.into()),
    }
}

impl Context {
    /// The tensor that a global holds, or holds an array of.
    pub fn tensor(&self, global: GlobalId) -> Option<DeclaredTensor> {
        let (class, contents) = self.contents(global);
        let Type::Opaque(opaque) = &self.types[self.types.part(contents, 0).unwrap_or(contents)]
        else {
            return None;
        };
        let declaration = Declaration { context: self, opaque };
        let is_tensor =
            (class, opaque.opcode) == (StorageClass::UniformConstant, Opcode::TypeTensorARM);
        let element = declaration.element().ok().filter(|_| is_tensor)?;
        let constant = |position: usize| match opaque.operands.get(position)? {
            &OpaqueOperand::Value(Value::Constant(constant)) => Some(constant),
            _ => None,
        };
        let size = |constant: ConstantId| match self.constants[constant].kind {
            ConstantKind::Scalar(size) => Some((size, None)),
            ConstantKind::Spec { id, default } => Some((default, Some(id))),
            _ => None,
        };
        let shape = match constant(2).map(|shape| &self.constants[shape].kind) {
            Some(ConstantKind::Composite(sizes)) => sizes.iter().copied().map(size).collect(),
            _ => Vec::new(),
        };
        Some(DeclaredTensor { element, rank: constant(1).and_then(size), shape })
    }
}
