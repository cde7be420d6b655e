//! The host's side of cooperative matrices and vectors: what there is, and the conversion of a vector's matrix.

use std::ffi::c_void;

use ash::vk::{self, ComponentTypeKHR as Component, ScopeKHR, ShaderStageFlags};
use spirula_base::{Error, FloatFormat, Result};
use spirula_runtime::Memory;

use super::commands::CommandBuffer;
use super::device::Device;
use super::floats::with_default_modes;
use super::instance::Physical;
use super::pointers::{answer, bytes, enumerate, fill, list, structures};
use super::{Outcome, refuse};
use crate::identity::Identity;
use crate::identity::matrices::{BFLOAT16, E4M3, E5M2, Row, VECTOR_PRODUCTS};
use crate::transfer::{Conversion, Matrix, Transfer};

const LONGEST_VECTOR: u32 = 1024;
const ROW_MAJOR: i32 = 0;
const COLUMN_MAJOR: i32 = 1;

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
    ConvertInfo = 1000491004 {
        source_size: usize,
        source: u64,
        target_size: *mut usize,
        target: u64,
        types: [Component; 2],
        rows: u32,
        columns: u32,
        source_layout: i32,
        source_stride: usize,
        target_layout: i32,
        target_stride: usize,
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

impl ConvertInfo {
    fn conversion(&self) -> Result<Conversion> {
        let from = self.matrix(self.types[0], self.source_layout, self.source_stride)?;
        let to = self.matrix(self.types[1], self.target_layout, self.target_stride)?;
        if self.types[0] != self.types[1] && from.format.and(to.format).is_none() {
            return Err(Error::usage(format!(
                "a matrix cannot be converted from {:?} to {:?}",
                self.types[0], self.types[1]
            )));
        }
        Ok(Conversion { rows: self.rows.into(), columns: self.columns.into(), from, to })
    }

    /// Both optimal layouts are rows with nothing between them.
    fn matrix(&self, ty: Component, layout: i32, stride: usize) -> Result<Matrix> {
        let (element_bytes, format) = match ty {
            Component::FLOAT32 => (4, Some(FloatFormat::F32)),
            Component::FLOAT16 => (2, Some(FloatFormat::F16)),
            BFLOAT16 => (2, Some(FloatFormat::BF16)),
            E4M3 => (1, Some(FloatFormat::E4M3)),
            E5M2 => (1, Some(FloatFormat::E5M2)),
            Component::SINT8 | Component::UINT8 => (1, None),
            _ => {
                return Err(Error::unsupported(format!(
                    "a cooperative vector's matrix cannot be of {ty:?}"
                )));
            }
        };
        let (element, stride) = (u64::from(element_bytes), stride as u64);
        let steps = match layout {
            ROW_MAJOR => [stride, element],
            COLUMN_MAJOR => [element, stride],
            _ => [element * u64::from(self.columns), element],
        };
        Ok(Matrix { element_bytes, format, steps })
    }
}

pub unsafe fn convert_now(_: &Device, info: &ConvertInfo) -> Outcome {
    let failed = || refuse("convert a matrix", vk::Result::ERROR_UNKNOWN);
    let conversion = info.conversion().map_err(failed())?;
    let size = conversion.size(conversion.to) as usize;
    if info.target != 0 {
        if *info.target_size < size {
            *info.target_size = 0;
            return Err(vk::Result::INCOMPLETE);
        }
        let mut source = bytes(info.source as *const c_void, info.source_size).to_vec();
        let target = std::slice::from_raw_parts_mut(info.target as *mut u8, size);
        let (source, target) =
            (Memory::new(&mut source).map_err(failed())?, Memory::new(target).map_err(failed())?);
        with_default_modes(|| conversion.run(source, target));
    }
    *info.target_size = size;
    Ok(())
}

pub unsafe fn convert(buffer: &CommandBuffer, count: u32, infos: *const ConvertInfo) -> Result<()> {
    let all =
        list(infos, count).iter().map(|info| Ok((info.conversion()?, [info.source, info.target])));
    buffer.transfer(
        "vkCmdConvertCooperativeVectorMatrixNV",
        Transfer::Convert(all.collect::<Result<_>>()?),
    );
    Ok(())
}
