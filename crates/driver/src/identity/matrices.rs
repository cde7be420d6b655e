//! The multiply-adds that the device lists.

use std::borrow::Cow;

use ash::vk::{ComponentTypeKHR as Component, ScopeKHR};
use spirula_runtime::profile::{MatrixScope, MatrixSupport, MatrixTypes, Shape};

use super::Identity;

pub const BFLOAT16: Component = Component::from_raw(1000141000);
pub const E4M3: Component = Component::from_raw(1000491002);
pub const E5M2: Component = Component::from_raw(1000491003);
const I8_PACKED: Component = Component::from_raw(1000491000);

/// The types of the input, how that is read, and those of the matrix, the bias and the result.
pub const VECTOR_PRODUCTS: [[Component; 5]; 6] = {
    let (f16, f32, i8, i32) =
        (Component::FLOAT16, Component::FLOAT32, Component::SINT8, Component::SINT32);
    [
        [f16; 5],
        [Component::UINT32, I8_PACKED, i8, i32, i32],
        [i8, i8, i8, i32, i32],
        [f32, i8, i8, i32, i32],
        [f16, E4M3, E4M3, f16, f16],
        [f16, E5M2, E5M2, f16, f16],
    ]
};

/// A profile that takes any matrix has to list some: the usual ones of real devices, the fastest first.
const USUAL_SHAPES: &str =
    "16x16x16 16x16x32 16x8x16 16x8x32 16x8x8 8x16x16 8x16x32 8x8x16 8x8x32 8x8x8 32x32x16";
const USUAL_TYPES: &str = "f16 f16 f32 f32,f16 f16 f16 f16,bf16 bf16 f32 f32,bf16 bf16 bf16 bf16,\
    f32 f32 f32 f32,f64 f64 f64 f64,e4m3 e4m3 f32 f32,e5m2 e5m2 f32 f32,e4m3 e4m3 f16 f16,e5m2 e5m2 f16 f16";
const USUAL_INTEGERS: &str =
    "i8 i8 i32 i32,u8 u8 u32 u32,u8 u8 i32 i32,u8 i8 i32 i32,i8 u8 i32 i32";
/// With twice that, the factors of one multiply-add would not fit in shared memory.
const LONGEST_SIDE: u32 = 256;

/// One shape with one set of types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Row {
    pub shape: [u32; 3],
    pub types: [Component; 4],
    pub saturates: bool,
    pub scope: ScopeKHR,
    /// Whether every multiple of the shape will do.
    pub is_flexible: bool,
    /// Of the workgroup that shares a flexible matrix, or else 0.
    pub invocations: u32,
}

impl<'a> Identity<'a> {
    pub fn matrices(self) -> Cow<'a, [MatrixSupport]> {
        self.0.matrices.as_deref().map_or_else(|| usual().into(), Cow::from)
    }

    pub fn matrix_rows(self) -> Vec<Row> {
        let mut rows = Vec::new();
        for support in self.matrices().iter() {
            let is_flexible = support.multiples_up_to.is_some();
            let (scope, sizes) = match (support.scope, support.invocations) {
                (MatrixScope::Subgroup, _) => (ScopeKHR::SUBGROUP, vec![0]),
                (_, Some(invocations)) => (ScopeKHR::WORKGROUP, vec![invocations]),
                _ if is_flexible => (ScopeKHR::WORKGROUP, self.workgroup_sizes().collect()),
                _ => (ScopeKHR::WORKGROUP, vec![0]),
            };
            for (&Shape(shape), invocations) in
                support.shapes.iter().flat_map(|shape| sizes.iter().map(move |&size| (shape, size)))
            {
                let types = support.types.iter().filter_map(components);
                rows.extend(types.map(|types| Row {
                    shape,
                    types,
                    saturates: support.saturating,
                    scope,
                    is_flexible,
                    invocations,
                }));
            }
        }
        rows
    }

    fn workgroup_sizes(self) -> impl Iterator<Item = u32> {
        let most = self.properties().limits.max_compute_work_group_invocations;
        std::iter::successors(Some(self.0.subgroup_size), |size| size.checked_mul(2))
            .take_while(move |&size| size <= most)
    }

    pub fn longest_flexible_side(self) -> u32 {
        self.matrices().iter().filter_map(|it| it.multiples_up_to).min().unwrap_or(0)
    }
}

fn usual() -> Vec<MatrixSupport> {
    let support =
        |shapes: &str, types: &[&str], saturating, scope, multiples_up_to| MatrixSupport {
            shapes: shapes.split(' ').flat_map(|it| Shape::try_from(it.to_owned())).collect(),
            types: types
                .iter()
                .flat_map(|it| it.split(','))
                .flat_map(|it| MatrixTypes::try_from(it.to_owned()))
                .collect(),
            scope,
            saturating,
            multiples_up_to,
            invocations: None,
        };
    let all = &[USUAL_TYPES, USUAL_INTEGERS];
    vec![
        support(USUAL_SHAPES, all, false, MatrixScope::Subgroup, None),
        support(USUAL_SHAPES, &[USUAL_INTEGERS], true, MatrixScope::Subgroup, None),
        support("8x8x8", all, false, MatrixScope::Subgroup, Some(LONGEST_SIDE)),
        support("8x8x8", all, false, MatrixScope::Workgroup, Some(LONGEST_SIDE)),
    ]
}

fn components(MatrixTypes(names): &MatrixTypes) -> Option<[Component; 4]> {
    let component = |name: &String| {
        let found = MatrixTypes::COMPONENTS.into_iter().find(|(known, _)| known == name);
        found.map(|(_, code)| Component::from_raw(code))
    };
    names.iter().map(component).collect::<Option<Vec<_>>>()?.try_into().ok()
}
