//! Which function is which command, and how the loader finds them.
//!
//! A row is the number of parameters that its function takes. In the C ABI, one that needs only the first
//! few may leave out the rest.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, PFN_vkVoidFunction};
use spirula_base::{Error, Result};

use super::commands::CommandPool;
use super::descriptors::{DescriptorPool, PipelineLayout, Template};
use super::device::Device;
use super::guard::guarded;
use super::handle::destroy;
use super::*;
use crate::descriptors::SetLayout;
use crate::identity::registry::CORE_COMMANDS;
use crate::memory::Resource;
use crate::pipeline::{Pipeline, PipelineCache, ShaderModule};
use crate::query::QueryPool;
use crate::signal::Signal;

/// Of the interface between the loader and a driver.
const NEWEST_INTERFACE: u32 = 7;

macro_rules! table {
    ($(fn $table:ident { $($($name:ident)|+ => $count:tt $function:expr,)* })*) => {$(
        fn $table(name: &str) -> PFN_vkVoidFunction {
            match name {
                $($(stringify!($name))|+ => Some(guarded!($count $function)),)*
                _ => None,
            }
        }
    )*};
}

table! {
    fn of_instance {
        vk_icdNegotiateLoaderICDInterfaceVersion => 1 negotiate,
        vk_icdGetPhysicalDeviceProcAddr => 2 |_: *const c_void, name| look_up(name, &[of_physical_device]),
        vkGetInstanceProcAddr => 2 |_: *const c_void, name| vk_icdGetInstanceProcAddr(vk::Instance::null(), name),
        vkCreateInstance => 3 instance::create,
        vkDestroyInstance => 2 instance::destroy,
        vkEnumerateInstanceVersion => 1 instance::version,
        vkEnumerateInstanceExtensionProperties => 3 instance::extensions,
        vkEnumerateInstanceLayerProperties => 2 instance::layers,
        vkEnumeratePhysicalDevices => 3 instance::physical_devices,
        vkEnumeratePhysicalDeviceGroups => 3 instance::device_groups,
    }
    fn of_physical_device {
        vkCreateDevice => 4 device::create,
        vkEnumerateDeviceExtensionProperties => 4 features::extensions,
        vkEnumerateDeviceLayerProperties | vkGetPhysicalDeviceToolProperties => 3 properties::none,
        vkGetPhysicalDeviceFeatures => 2 features::first,
        vkGetPhysicalDeviceFeatures2 => 2 features::all,
        vkGetPhysicalDeviceProperties => 2 properties::first,
        vkGetPhysicalDeviceProperties2 => 2 properties::all,
        vkGetPhysicalDeviceQueueFamilyProperties => 3 properties::queue_families,
        vkGetPhysicalDeviceQueueFamilyProperties2 => 3 properties::queue_families_2,
        vkGetPhysicalDeviceMemoryProperties => 2 properties::memory,
        vkGetPhysicalDeviceMemoryProperties2 => 2 properties::memory_2,
        vkGetPhysicalDeviceFormatProperties => 3 properties::format,
        vkGetPhysicalDeviceFormatProperties2 => 3 properties::format_2,
        vkGetPhysicalDeviceImageFormatProperties => 7 properties::image_format,
        vkGetPhysicalDeviceImageFormatProperties2 => 3 properties::image_format_2,
        vkGetPhysicalDeviceSparseImageFormatProperties => 8 properties::sparse_formats,
        vkGetPhysicalDeviceSparseImageFormatProperties2 => 4 properties::sparse_formats_2,
        vkGetPhysicalDeviceExternalBufferProperties | vkGetPhysicalDeviceExternalFenceProperties
            | vkGetPhysicalDeviceExternalSemaphoreProperties | vkGetPhysicalDeviceExternalTensorPropertiesARM
            => 3 properties::external,
        vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR => 3 matrices::khronos_shapes,
        vkGetPhysicalDeviceCooperativeMatrixPropertiesNV => 3 matrices::nvidia_shapes,
        vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV => 3 matrices::flexible_shapes,
        vkGetPhysicalDeviceCooperativeMatrixProperties2EXT => 4 matrices::granularities,
        vkGetPhysicalDeviceCooperativeVectorPropertiesNV => 3 matrices::vector_products,
    }
    fn of_device {
        vkGetDeviceProcAddr => 2 device_function,
        vkDestroyDevice => 2 device::destroy,
        vkDeviceWaitIdle => 1 device::wait_idle,
        vkGetDeviceGroupPeerMemoryFeatures => 5 device::peer_memory,
        vkCreatePrivateDataSlot => 4 private_data::create_slot,
        vkDestroyPrivateDataSlot => 3 private_data::destroy_slot,
        vkSetPrivateData => 5 private_data::set,
        vkGetPrivateData => 5 private_data::get,

        vkAllocateMemory => 4 memory::allocate,
        vkFreeMemory => 3 memory::free,
        vkMapMemory => 6 memory::map,
        vkGetDeviceMemoryCommitment => 3 memory::commitment,
        vkCreateBuffer => 4 memory::create_buffer,
        vkDestroyBuffer | vkDestroyTensorARM => 3 destroy::<Resource>,
        vkGetBufferMemoryRequirements => 3 memory::requirements,
        vkGetBufferMemoryRequirements2 | vkGetTensorMemoryRequirementsARM => 3 memory::requirements_2,
        vkGetDeviceBufferMemoryRequirements => 3 memory::requirements_ahead,
        vkBindBufferMemory => 4 memory::bind,
        vkBindBufferMemory2 | vkBindTensorMemoryARM => 3 memory::bind_2,
        vkGetBufferDeviceAddress => 2 memory::address,
        vkCreateTensorARM => 4 tensors::create,
        vkGetDeviceTensorMemoryRequirementsARM => 3 tensors::requirements_ahead,
        vkCreateTensorViewARM => 4 tensors::create_view,
        vkDestroyTensorViewARM => 3 destroy::<tensors::View>,
        vkConvertCooperativeVectorMatrixNV => 2 conversions::convert_now,

        vkCreateShaderModule => 4 pipelines::create_module,
        vkDestroyShaderModule => 3 destroy::<ShaderModule>,
        vkCreateComputePipelines => 6 pipelines::create,
        vkDestroyPipeline => 3 destroy::<Pipeline>,
        vkCreatePipelineCache => 4 pipelines::create_cache,
        vkDestroyPipelineCache => 3 destroy::<PipelineCache>,
        vkMergePipelineCaches => 4 pipelines::merge_caches,
        vkGetPipelineCacheData => 4 pipelines::cache_data,

        vkCreateDescriptorSetLayout => 4 descriptors::create_set_layout,
        vkDestroyDescriptorSetLayout => 3 destroy::<SetLayout>,
        vkGetDescriptorSetLayoutSupport => 3 descriptors::layout_support,
        vkCreatePipelineLayout => 4 descriptors::create_pipeline_layout,
        vkDestroyPipelineLayout => 3 destroy::<PipelineLayout>,
        vkCreateDescriptorPool => 4 descriptors::create_pool,
        vkDestroyDescriptorPool => 3 destroy::<DescriptorPool>,
        vkResetDescriptorPool => 3 descriptors::reset_pool,
        vkAllocateDescriptorSets => 3 descriptors::allocate,
        vkFreeDescriptorSets => 4 descriptors::free,
        vkUpdateDescriptorSets => 5 descriptors::update,
        vkCreateDescriptorUpdateTemplate => 4 descriptors::create_template,
        vkDestroyDescriptorUpdateTemplate => 3 destroy::<Template>,
        vkUpdateDescriptorSetWithTemplate => 4 descriptors::update_with_template,

        vkCreateFence => 4 signals::create_fence,
        vkCreateSemaphore => 4 signals::create_semaphore,
        vkCreateEvent => 4 signals::create_event,
        vkDestroyFence | vkDestroySemaphore | vkDestroyEvent => 3 destroy::<Signal>,
        vkResetFences => 3 signals::reset_fences,
        vkGetFenceStatus => 2 signals::fence_status,
        vkWaitForFences => 5 signals::wait_for_fences,
        vkGetSemaphoreCounterValue => 3 signals::counter,
        vkWaitSemaphores => 3 signals::wait_for_semaphores,
        vkSignalSemaphore => 2 signals::signal_semaphore,
        vkGetEventStatus => 2 signals::event_status,
        vkSetEvent => 2 signals::set_event,
        vkResetEvent => 2 signals::reset,
        vkCreateQueryPool => 4 queries::create_pool,
        vkDestroyQueryPool => 3 destroy::<QueryPool>,
        vkResetQueryPool => 4 queries::reset_now,
        vkGetQueryPoolResults => 8 queries::results,

        vkGetDeviceQueue => 4 queues::get,
        vkGetDeviceQueue2 => 3 queues::get_2,
        vkQueueSubmit => 4 queues::submit,
        vkQueueSubmit2 => 4 queues::submit_2,
        vkQueueWaitIdle => 1 queues::wait_idle,

        vkCreateCommandPool => 4 commands::create_pool,
        vkDestroyCommandPool => 3 destroy::<CommandPool>,
        vkResetCommandPool => 3 commands::reset_pool,
        vkAllocateCommandBuffers => 3 commands::allocate,
        vkFreeCommandBuffers => 4 commands::free,
        vkBeginCommandBuffer | vkResetCommandBuffer => 1 commands::reset,
        vkCmdExecuteCommands => 3 commands::execute,
        vkCmdBindPipeline => 3 commands::bind_pipeline,
        vkCmdBindDescriptorSets => 8 descriptors::bind,
        vkCmdPushDescriptorSet => 6 descriptors::push,
        vkCmdPushDescriptorSetWithTemplate => 5 descriptors::push_with_template,
        vkCmdPushConstants => 6 commands::push_constants,
        vkCmdDispatch => 4 commands::dispatch,
        vkCmdDispatchBase => 7 commands::dispatch_base,
        vkCmdDispatchIndirect => 3 commands::dispatch_indirect,
        vkCmdCopyBuffer => 5 transfers::copy,
        vkCmdCopyBuffer2 => 2 transfers::copy_2,
        vkCmdFillBuffer => 5 transfers::fill,
        vkCmdUpdateBuffer => 5 transfers::update,
        vkCmdCopyTensorARM => 2 tensors::copy,
        vkCmdConvertCooperativeVectorMatrixNV => 3 conversions::convert,
        vkCmdPipelineBarrier => 10 barriers::pipeline_barrier,
        vkCmdPipelineBarrier2 => 2 barriers::pipeline_barrier_2,
        vkCmdSetEvent => 3 barriers::set_event,
        vkCmdSetEvent2 => 3 barriers::set_event_2,
        vkCmdResetEvent | vkCmdResetEvent2 => 2 barriers::reset_event,
        vkCmdWaitEvents => 11 barriers::wait_events,
        vkCmdWaitEvents2 => 4 barriers::wait_events_2,
        vkCmdResetQueryPool => 4 queries::reset,
        vkCmdWriteTimestamp => 4 queries::write_timestamp::<u32>,
        vkCmdWriteTimestamp2 => 4 queries::write_timestamp::<u64>,
        vkCmdCopyQueryPoolResults => 8 queries::copy_results,

        vkSetDebugUtilsObjectNameEXT => 2 debug::set_name,
        vkCmdBeginDebugUtilsLabelEXT => 2 debug::begin_label,
        vkCmdEndDebugUtilsLabelEXT => 1 debug::end_label,

        vkEndCommandBuffer | vkFlushMappedMemoryRanges | vkInvalidateMappedMemoryRanges
            | vkSetDebugUtilsObjectTagEXT => 1 succeed,
        vkUnmapMemory | vkTrimCommandPool | vkCmdSetDeviceMask | vkCmdInsertDebugUtilsLabelEXT
            | vkQueueBeginDebugUtilsLabelEXT | vkQueueEndDebugUtilsLabelEXT | vkQueueInsertDebugUtilsLabelEXT
            => 1 do_nothing,
    }
}

/// For the rest of Vulkan 1.3, which is for images, graphics and features that are not offered.
fn of_the_rest(name: &str) -> PFN_vkVoidFunction {
    CORE_COMMANDS.split(' ').any(|core| core == name).then(|| match name {
        _ if name.starts_with("vkDestroy") => guarded!(1 do_nothing),
        _ if name.starts_with("vkCreate") => guarded!(1 |_: &Device| -> Outcome {
            Err(refuse("create an object", vk::Result::ERROR_FEATURE_NOT_PRESENT)(not_offered()))
        }),
        _ if name.starts_with("vkCmd") => {
            guarded!(1 |_: &commands::CommandBuffer| Result::<()>::Err(not_offered()))
        }
        _ => guarded!(1 |_: *const c_void| -> Outcome {
            Err(refuse("do what is asked", vk::Result::ERROR_FEATURE_NOT_PRESENT)(not_offered()))
        }),
    })
}

fn not_offered() -> Error {
    Error::unsupported("the device is for compute with buffers and tensors")
        .with_note("it has no graphics, images, samplers, texel buffers or sparse memory")
}

fn succeed(_: *const c_void) -> Outcome {
    Ok(())
}

fn do_nothing(_: *const c_void) {}

/// A command that Vulkan has taken from an extension keeps its old name too.
unsafe fn look_up(
    name: *const c_char,
    tables: &[fn(&str) -> PFN_vkVoidFunction],
) -> PFN_vkVoidFunction {
    let name = CStr::from_ptr(name.as_ref()?).to_str().ok()?;
    let names = [Some(name), name.strip_suffix("KHR"), name.strip_suffix("EXT")];
    tables.iter().find_map(|table| names.into_iter().flatten().find_map(table))
}

unsafe fn device_function(device: &Device, name: *const c_char) -> PFN_vkVoidFunction {
    let is_own = device.has_command(&pointers::string(name)?)
        && look_up(name, &[of_instance, of_physical_device]).is_none();
    look_up(name, &[of_device, of_the_rest]).filter(|_| is_own)
}

unsafe fn negotiate(version: *mut u32) -> Outcome {
    *version = NEWEST_INTERFACE.min(*version);
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    negotiate(version).err().unwrap_or_default()
}

/// Where the loader finds every command.
///
/// # Safety
///
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> PFN_vkVoidFunction {
    look_up(name, &[of_instance, of_physical_device, of_device, of_the_rest])
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> PFN_vkVoidFunction {
    look_up(name, &[of_physical_device])
}

/// Lets a program open the driver in place of the loader.
#[unsafe(no_mangle)]
unsafe extern "system" fn vkGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> PFN_vkVoidFunction {
    vk_icdGetInstanceProcAddr(instance, name)
}
