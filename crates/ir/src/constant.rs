//! Constants, interned like types. Those that depend on specialization stay symbolic until then.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirula_base::{Index, index_type};

use crate::{Context, Op, Opaque, Scalar, Type, TypeId};

index_type! { pub struct ConstantId; }

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: TypeId,
    pub kind: ConstantKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// The bits of a [`Scalar`].
    Scalar(u64),
    Composite(Vec<ConstantId>),
    /// A composite whose parts are all the same, however many there are.
    Splat(ConstantId),
    /// A composite of zeros.
    Null,
    /// Reads as zero, but a checker can tell it from [`Self::Null`].
    Undef,
    /// A scalar that the host may replace.
    Spec {
        id: u32,
        default: u64,
    },
    /// An operation on constants, at least one of which awaits specialization.
    Operation {
        op: Op,
        arguments: Vec<ConstantId>,
        literals: Vec<u32>,
    },
    Opaque(Opaque),
}

#[derive(Clone, Debug, Default)]
pub struct Constants {
    interned: IndexSet<Constant, FxBuildHasher>,
    pub names: FxHashMap<ConstantId, String>,
    /// Those that the export declares even if nothing uses them.
    pub declared: Vec<ConstantId>,
}

impl Constants {
    pub fn intern(&mut self, ty: TypeId, kind: ConstantKind) -> ConstantId {
        ConstantId::new(self.interned.insert_full(Constant { ty, kind }).0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ConstantId, &Constant)> {
        self.interned.iter().enumerate().map(|(index, constant)| (ConstantId::new(index), constant))
    }
}

impl std::ops::Index<ConstantId> for Constants {
    type Output = Constant;

    fn index(&self, id: ConstantId) -> &Constant {
        &self.interned[id.index()]
    }
}

impl Context {
    /// The scalar of type `ty` with the low bits of `bits`, or a vector of it.
    pub fn constant(&mut self, ty: TypeId, bits: u64) -> ConstantId {
        let kind = match self.types[ty] {
            Type::Vector { element, .. } => ConstantKind::Splat(self.constant(element, bits)),
            _ => ConstantKind::Scalar(bits & self.types.scalar(ty).map_or(0, Scalar::mask)),
        };
        self.constants.intern(ty, kind)
    }

    /// The zero of any type.
    pub fn null(&mut self, ty: TypeId) -> ConstantId {
        let kind = if self.types.scalar(ty).is_some() {
            ConstantKind::Scalar(0)
        } else {
            ConstantKind::Null
        };
        self.constants.intern(ty, kind)
    }

    /// The bits of a scalar constant that does not depend on specialization.
    pub fn bits(&self, id: ConstantId) -> Option<u64> {
        match self.constants[id] {
            Constant { kind: ConstantKind::Scalar(bits), .. } => Some(bits),
            Constant { kind: ConstantKind::Undef, ty } => self.types.scalar(ty).map(|_| 0),
            _ => None,
        }
    }

    /// One part of a composite constant, however the composite is spelt.
    pub fn constant_part(&mut self, id: ConstantId, index: u32) -> Option<ConstantId> {
        let Constant { ty, ref kind } = self.constants[id];
        let part = self.types.part(ty, index)?;
        match kind {
            ConstantKind::Composite(parts) => parts.get(index as usize).copied(),
            ConstantKind::Splat(part) => Some(*part),
            ConstantKind::Null => Some(self.null(part)),
            ConstantKind::Undef => Some(self.constants.intern(part, ConstantKind::Undef)),
            _ => None,
        }
    }
}
