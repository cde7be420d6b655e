//! Matrix types, in each of their spellings.
//!
//! | Spelling | Parameters after the component |
//! |---|---|
//! | `spirv.CooperativeMatrixKHR` | scope, rows, columns, use |
//! | `spirv.JointMatrixINTEL` | rows, columns, layout, scope, and later use and interpretation |
//! | `intel.joint_matrix_acc_8x16_f32_` | |
//!
//! The first two are a `target(...)`, or a pointer to an opaque struct whose name has the parameters.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spirula_base::{Error, Result};
use spirula_spirv::{CooperativeMatrixUse as Use, Scope};

use crate::limits;
use crate::tree::*;

const KHRONOS: &str = "spirv.CooperativeMatrixKHR";
const JOINT: &str = "spirv.JointMatrixINTEL";
const EARLY_JOINT: &str = "intel.joint_matrix_";

/// A matrix that a sub-group shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub element: Number,
    pub rows: u32,
    pub columns: u32,
    /// The first joint matrices have none.
    pub usage: Option<Use>,
    pub is_tf32: bool,
}

pub struct Matrices<'m> {
    types: &'m Types,
    by_type: FxHashMap<TypeId, Matrix>,
    holders: RefCell<FxHashMap<TypeId, bool>>,
}

impl<'m> Matrices<'m> {
    pub fn of(module: &'m Module) -> Result<Self> {
        let mut by_type = FxHashMap::default();
        for &(ty, span) in &module.mentions.types {
            if !by_type.contains_key(&ty) {
                let matrix = Matrix::spelled(&module.types, ty).map_err(module.at(span))?;
                by_type.extend(matrix.map(|matrix| (ty, matrix)));
            }
        }
        // A name may stand for a matrix.
        for &(ty, _) in &module.mentions.type_definitions {
            by_type.extend(Matrix::spelled(&module.types, ty)?.map(|matrix| (ty, matrix)));
        }
        Ok(Self { types: &module.types, by_type, holders: RefCell::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.by_type.is_empty()
    }

    pub fn get(&self, ty: TypeId) -> Option<Matrix> {
        self.by_type.get(&ty).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeId, Matrix)> {
        self.by_type.iter().map(|(&ty, &matrix)| (ty, matrix))
    }

    /// Whether a type is a matrix, or an aggregate with one in it.
    pub fn are_in(&self, ty: TypeId) -> bool {
        if let Some(&known) = self.holders.borrow().get(&ty) {
            return known;
        }
        let holds =
            self.get(ty).is_some() || self.types.members(ty).iter().any(|&it| self.are_in(it));
        self.holders.borrow_mut().insert(ty, holds);
        holds
    }
}

impl Matrix {
    pub fn elements(self) -> u32 {
        self.rows * self.columns
    }

    pub fn bytes(self) -> u32 {
        self.element.bits() / 8
    }

    /// How many rows Intel's packed layout interleaves.
    pub fn packing(self) -> u32 {
        (4 / self.bytes()).max(1)
    }

    pub fn has_shape_of(self, other: Self) -> bool {
        (self.rows, self.columns) == (other.rows, other.columns)
    }

    /// Whether a named type is called as a matrix is.
    pub fn is_name(name: &str) -> bool {
        [KHRONOS, JOINT, EARLY_JOINT].iter().any(|family| name.starts_with(family))
    }

    fn spelled(types: &Types, ty: TypeId) -> Result<Option<Self>> {
        match (&types[ty], types.pointee(ty).map(|pointee| &types[pointee])) {
            (Type::Target { name, types: parameters, numbers }, _) if Self::is_name(name) => {
                // A class such as `sycl::half` stands for its only member.
                let only = |&ty: &TypeId| {
                    Some(types.members(ty)).filter(|it| it.len() == 1)?.first().copied()
                };
                let element = std::iter::successors(parameters.first().copied(), only)
                    .take(limits::NESTING.most as usize)
                    .find_map(|ty| types.number(ty));
                Self::new(name, element, numbers).map(Some)
            }
            (_, Some(Type::Named { name, .. })) if Self::is_name(name) => {
                Self::named(name).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// From `spirv.CooperativeMatrixKHR._int_3_8_16_2` or the like, with any suffix after a dot.
    pub fn named(name: &str) -> Result<Self> {
        let malformed = || Error::invalid(format!("`{name}` does not give a matrix's shape"));
        if let Some(rest) = name.strip_prefix(EARLY_JOINT) {
            return Self::early(rest).ok_or_else(malformed)?;
        }
        let (family, parameters) = name.split_once("._").ok_or_else(malformed)?;
        let mut parts = parameters.split('.').next().unwrap_or_default().split('_');
        let component = parts.next().unwrap_or_default();
        let numbers: Vec<u32> = parts.map_while(|part| part.parse().ok()).collect();
        let matrix = Self::new(family, stored_as(component), &numbers)?;
        Ok(Self { is_tf32: matrix.is_tf32 || component == "tf32", ..matrix })
    }

    /// From `packedA_8x16_i32_`.
    fn early(name: &str) -> Option<Result<Self>> {
        let mut parts = name.split('_');
        let usage = ["packedA", "packedB", "acc"].iter().position(|it| name.starts_with(it))?;
        let (rows, columns) = parts.nth(1)?.split_once('x')?;
        let numbers = [Scope::Subgroup.0, rows.parse().ok()?, columns.parse().ok()?, usage as u32];
        Some(Self::new(KHRONOS, stored_as(parts.next()?), &numbers))
    }

    /// A joint matrix is always a sub-group's, and each load says its layout again.
    fn new(family: &str, element: Option<Number>, numbers: &[u32]) -> Result<Self> {
        const TF32: u32 = 1;
        const BFLOAT16: u32 = 2;
        let (rows, columns, usage, interpretation) = match (family, numbers) {
            (KHRONOS, &[scope, rows, columns, usage]) => {
                check_scope(Scope(scope))?;
                (rows, columns, Some(usage), 0)
            }
            (JOINT, &[rows, columns, _, _, ref rest @ ..]) if rest.len() <= 2 => {
                (rows, columns, rest.first().copied(), rest.get(1).copied().unwrap_or(0))
            }
            _ => return Err(Error::invalid(format!("`{family}` has the wrong parameters"))),
        };
        if let Some(usage @ 3..) = usage {
            return Err(Error::invalid(format!("{usage} is not a use of a matrix")));
        }
        if rows == 0 || columns == 0 {
            return Err(Error::invalid("a matrix needs rows and columns"));
        }
        limits::MATRIX_SIDE.check(rows.max(columns).into())?;
        let element = element.filter(|it| it.is_usual());
        let Some(element) = element.filter(|_| interpretation <= BFLOAT16) else {
            return Err(Error::unsupported("a matrix of this component type is not supported")
                .with_note("components are integers and floats of 8, 16, 32 or 64 bits"));
        };
        Ok(Self { element, rows, columns, usage: usage.map(Use), is_tf32: interpretation == TF32 })
    }
}

fn stored_as(component: &str) -> Option<Number> {
    match component {
        "bfloat16" | "bf16" => Some(Number::I16),
        "tf32" => Some(Number::F32),
        _ => Number::named(component),
    }
}

fn check_scope(scope: Scope) -> Result<()> {
    match scope.name() {
        _ if scope == Scope::Subgroup => Ok(()),
        Some(name) => Err(Error::unsupported(format!(
            "a cooperative matrix of {name} scope is not supported"
        ))),
        None => Err(Error::invalid(format!("{} is not a scope of a cooperative matrix", scope.0))),
    }
}

impl std::fmt::Display for Matrix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{}.{}", self.rows, self.columns, self.element)
    }
}
