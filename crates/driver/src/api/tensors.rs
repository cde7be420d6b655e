//! `VK_ARM_tensors`. Both tilings are packed rows, so a tensor is a buffer with a shape.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, AccessFlags2, Format, FormatFeatureFlags2, PipelineStageFlags2};
use spirula_base::{Error, Result};
use spirula_ir::limits;
use spirula_runtime::{ELEMENT_LIMIT, Memory};

use super::commands::CommandBuffer;
use super::device::Device;
use super::handle::{Handle, Out};
use super::memory::{answer_requirements, create_resource};
use super::pointers::{answer, list, structures};
use super::{Allocator, Outcome, refuse};
use crate::identity::Identity;
use crate::memory::Resource;
use crate::transfer::Transfer;

pub const DESCRIPTOR: vk::DescriptorType = vk::DescriptorType::from_raw(1000460000);
pub const OBJECT: vk::ObjectType = vk::ObjectType::from_raw(1000460000);
const BOOLEAN: Format = Format::from_raw(1000460000);
const BFLOAT16: Format = Format::from_raw(1000460001);
const E4M3: Format = Format::from_raw(1000460002);
const E5M2: Format = Format::from_raw(1000460003);
const FOR_SHADERS: FormatFeatureFlags2 = FormatFeatureFlags2::from_raw(1 << 39);
const MOST_ELEMENTS_AT_ONCE: u32 = 256;

structures! {
    CreateInfo = 1000460000 {
        flags: u64,
        description: *const Description,
    }
    ViewCreateInfo = 1000460001 {
        flags: u64,
        tensor: Handle<Resource>,
    }
    Write = 1000460003 {
        count: u32,
        views: *const c_void,
    }
    Properties = 1000460004 {
        dimensions: u32,
        elements: u64,
        elements_in_a_dimension: u64,
        stride: i64,
        size: u64,
        elements_at_once: u32,
        bytes_at_once: u32,
        descriptors: [u32; 4],
        indexes_natively: vk::Bool32,
        stages: vk::ShaderStageFlags,
    }
    FormatProperties = 1000460005 {
        tilings: [FormatFeatureFlags2; 2],
    }
    Description = 1000460006 {
        tiling: i32,
        format: Format,
        rank: u32,
        dimensions: *const i64,
        strides: *const i64,
    }
    Barrier = 1000460008 {
        src_stage_mask: PipelineStageFlags2,
        src_access_mask: AccessFlags2,
        dst_stage_mask: PipelineStageFlags2,
        dst_access_mask: AccessFlags2,
        queue_families: [u32; 2],
        tensor: Handle<Resource>,
    }
    RequirementsAhead = 1000460010 {
        create_info: *const CreateInfo,
    }
    /// Its one region is always the whole.
    CopyInfo = 1000460011 {
        tensors: [Handle<Resource>; 2],
    }
    Dependency = 1000460013 {
        count: u32,
        barriers: *const Barrier,
    }
    ExternalProperties = 1000460016 {
        memory: vk::ExternalMemoryProperties,
    }
}

/// Its format has the size of the tensor's, and a kernel reads the bits as it declares them.
pub struct View(Arc<Resource>);

fn element_bytes(format: Format) -> Option<u64> {
    match format {
        Format::R8_UINT | Format::R8_SINT | BOOLEAN | E4M3 | E5M2 => Some(1),
        Format::R16_UINT | Format::R16_SINT | Format::R16_SFLOAT | BFLOAT16 => Some(2),
        Format::R32_UINT | Format::R32_SINT | Format::R32_SFLOAT => Some(4),
        Format::R64_UINT | Format::R64_SINT | Format::R64_SFLOAT => Some(8),
        _ => None,
    }
}

pub unsafe fn answer_properties(chain: *mut c_void) {
    let properties = Properties {
        header: Default::default(),
        dimensions: limits::TENSOR_RANK.most as u32,
        elements: Memory::LIMIT,
        elements_in_a_dimension: Memory::LIMIT,
        stride: Memory::LIMIT as i64,
        size: Memory::LIMIT,
        elements_at_once: MOST_ELEMENTS_AT_ONCE,
        bytes_at_once: 8 * MOST_ELEMENTS_AT_ONCE,
        descriptors: [ELEMENT_LIMIT; 4],
        indexes_natively: vk::FALSE,
        stages: vk::ShaderStageFlags::COMPUTE,
    };
    answer(chain, properties);
}

pub unsafe fn answer_format(identity: Identity, format: Format, chain: *mut c_void) {
    let is_offered = identity.has_extension("VK_ARM_tensors") && element_bytes(format).is_some();
    let all = FOR_SHADERS | FormatFeatureFlags2::TRANSFER_SRC | FormatFeatureFlags2::TRANSFER_DST;
    answer(
        chain,
        FormatProperties {
            header: Default::default(),
            tilings: [if is_offered { all } else { FormatFeatureFlags2::empty() }; 2],
        },
    );
}

pub unsafe fn answer_external(chain: *mut c_void) {
    answer(chain, ExternalProperties { header: Default::default(), memory: Default::default() });
}

impl Description {
    /// Its size and its shape.
    unsafe fn measure(&self) -> Result<(u64, Vec<u32>)> {
        let (dimensions, strides) =
            (list(self.dimensions, self.rank), list(self.strides, self.rank));
        let unknown =
            || Error::unsupported(format!("a tensor cannot be of format {:?}", self.format));
        let mut size = element_bytes(self.format).ok_or_else(unknown)?;
        for (axis, &length) in dimensions.iter().enumerate().rev() {
            if strides.get(axis).is_some_and(|&stride| stride as u64 != size) {
                let cause = format!(
                    "the strides {strides:?} are not those of a packed tensor of shape {dimensions:?}"
                );
                return Err(Error::unsupported(cause).with_note("the device lacks tensorNonPacked"));
            }
            size = size.saturating_mul(length as u64);
        }
        Ok((size, dimensions.iter().map(|&length| length as u32).collect()))
    }
}

pub unsafe fn create(
    device: &Device,
    info: &CreateInfo,
    _: Allocator,
    made: Out<Handle<Resource>>,
) -> Outcome {
    let (size, shape) = (*info.description)
        .measure()
        .map_err(refuse("create a tensor", vk::Result::ERROR_UNKNOWN))?;
    create_resource(device, size, Some(shape), made)
}

pub unsafe fn requirements_ahead(
    _: &Device,
    info: &RequirementsAhead,
    chain: *mut c_void,
) -> Result<()> {
    (*(*info.create_info).description).measure().map(|(size, _)| answer_requirements(size, chain))
}

pub fn create_view(
    device: &Device,
    info: &ViewCreateInfo,
    _: Allocator,
    made: Out<Handle<View>>,
) -> Outcome {
    device.hand_out(View(info.tensor.share()), made)
}

pub fn viewed(view: Handle<View>) -> Option<Arc<Resource>> {
    view.get().map(|view| view.0.clone())
}

pub fn copy(buffer: &CommandBuffer, info: &CopyInfo) {
    let wholes = info.tensors.map(|tensor| tensor.share().span(0, vk::WHOLE_SIZE));
    buffer.transfer("vkCmdCopyTensorARM", Transfer::Copy(vec![wholes]));
}
