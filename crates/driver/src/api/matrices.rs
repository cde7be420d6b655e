//! The queries of which cooperative matrices and vectors there are.

use std::ffi::c_void;

use ash::vk::{self, ComponentTypeKHR as Component, ScopeKHR, ShaderStageFlags};

use super::Outcome;
use super::instance::Physical;
use super::pointers::{answer, enumerate, fill, structures};
use crate::identity::Identity;
use crate::identity::matrices::{Row, VECTOR_PRODUCTS};

const LONGEST_VECTOR: u32 = 1024;

structures! {
    NvidiaShape = 1000249001 {
        shape: [u32; 3],
        types: [Component; 4],
        scope: ScopeKHR,
    }
    VectorProperties = 1000491001 {
        stages: ShaderStageFlags,
        accumulates: [vk::Bool32; 2],
        components: u32,
    }
    VectorProduct = 1000491002 {
        types: [Component; 5],
        transposes: vk::Bool32,
    }
    KhronosShape = 1000506001 {
        shape: [u32; 3],
        types: [Component; 4],
        saturates: vk::Bool32,
        scope: ScopeKHR,
    }
    FlexibleShape = 1000593001 {
        shape: [u32; 3],
        types: [Component; 4],
        saturates: vk::Bool32,
        scope: ScopeKHR,
        invocations: u32,
    }
    FlexibleProperties = 1000593002 {
        largest_workgroup: u32,
        longest_side: u32,
        reserved_shared_memory: u32,
    }
    LongVectorProperties = 1000635001 {
        components: u32,
    }
    Question = 1000659001 {
        scope: ScopeKHR,
        invocations: u32,
        subgroup_size: u32,
        saturates: u32,
    }
    Granularity = 1000659002 {
        shape: [u32; 3],
        types: [Component; 4],
    }
}

pub unsafe fn answer_properties(identity: Identity, chain: *mut c_void) {
    let (stages, header) = (ShaderStageFlags::COMPUTE, Default::default());
    answer(
        chain,
        vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default()
            .cooperative_matrix_supported_stages(stages),
    );
    answer(
        chain,
        vk::PhysicalDeviceCooperativeMatrixPropertiesNV::default()
            .cooperative_matrix_supported_stages(stages),
    );
    let largest_workgroup =
        identity.matrix_rows().iter().map(|row| row.invocations).max().unwrap_or(0);
    let longest_side = identity.longest_flexible_side();
    answer(
        chain,
        FlexibleProperties { header, largest_workgroup, longest_side, reserved_shared_memory: 0 },
    );
    let accumulates = [identity.has_feature("cooperativeVectorTraining").into(); 2];
    answer(chain, VectorProperties { header, stages, accumulates, components: LONGEST_VECTOR });
    answer(chain, LongVectorProperties { header, components: LONGEST_VECTOR });
}

unsafe fn list_rows<T>(
    physical: &Physical,
    count: &mut u32,
    room: *mut T,
    describe: impl FnMut(Row) -> Option<T>,
) -> Outcome {
    enumerate(count, room, physical.identity().matrix_rows().into_iter().filter_map(describe), fill)
}

pub unsafe fn khronos_shapes(
    physical: &Physical,
    count: &mut u32,
    room: *mut KhronosShape,
) -> Outcome {
    list_rows(
        physical,
        count,
        room,
        |Row { shape, types, saturates, scope, is_flexible, .. }| {
            (!is_flexible).then(|| KhronosShape {
                header: Default::default(),
                shape,
                types,
                saturates: saturates.into(),
                scope,
            })
        },
    )
}

/// The older extension has no saturation, and no small floats.
pub unsafe fn nvidia_shapes(
    physical: &Physical,
    count: &mut u32,
    room: *mut NvidiaShape,
) -> Outcome {
    list_rows(
        physical,
        count,
        room,
        |Row { shape, types, saturates, scope, is_flexible, .. }| {
            let is_old =
                !is_flexible && !saturates && types.iter().all(|&it| it <= Component::UINT64);
            is_old.then(|| NvidiaShape { header: Default::default(), shape, types, scope })
        },
    )
}

pub unsafe fn flexible_shapes(
    physical: &Physical,
    count: &mut u32,
    room: *mut FlexibleShape,
) -> Outcome {
    list_rows(
        physical,
        count,
        room,
        |Row { shape, types, saturates, scope, is_flexible, invocations }| {
            is_flexible.then(|| FlexibleShape {
                header: Default::default(),
                shape,
                types,
                saturates: saturates.into(),
                scope,
                invocations,
            })
        },
    )
}

pub unsafe fn granularities(
    physical: &Physical,
    question: &Question,
    count: &mut u32,
    room: *mut Granularity,
) -> Outcome {
    let mut seen = Vec::new();
    list_rows(
        physical,
        count,
        room,
        |Row { shape, types, saturates, scope, invocations, .. }| {
            let fits = (scope, saturates) == (question.scope, question.saturates != 0)
                && [0, question.invocations].contains(&invocations);
            (fits && !seen.contains(&(shape, types))).then(|| {
                seen.push((shape, types));
                Granularity { header: Default::default(), shape, types }
            })
        },
    )
}

pub unsafe fn vector_products(_: &Physical, count: &mut u32, room: *mut VectorProduct) -> Outcome {
    let all = VECTOR_PRODUCTS.map(|types| VectorProduct {
        header: Default::default(),
        types,
        transposes: vk::TRUE,
    });
    enumerate(count, room, all, fill)
}
