//! The names and labels of `VK_EXT_debug_utils`, which reports use. Its messengers are the loader's.

use ash::vk::{self, ObjectType};

use super::commands::CommandBuffer;
use super::device::Device;
use super::handle::Handle;
use super::pointers::string;
use super::{Outcome, tensors};
use crate::memory::Resource;
use crate::pipeline::{Pipeline, ShaderModule};

pub unsafe fn set_name(_: &Device, info: &vk::DebugUtilsObjectNameInfoEXT) -> Outcome {
    let name = string(info.p_object_name).filter(|name| !name.is_empty());
    let object: vk::Buffer = vk::Handle::from_raw(info.object_handle);
    match info.object_type {
        ObjectType::BUFFER | tensors::OBJECT => *Handle::<Resource>::of(object).name.lock() = name,
        ObjectType::PIPELINE => *Handle::<Pipeline>::of(object).given_name.lock() = name,
        ObjectType::SHADER_MODULE => *Handle::<ShaderModule>::of(object).name.lock() = name,
        _ => {}
    }
    Ok(())
}

pub unsafe fn begin_label(buffer: &CommandBuffer, label: &vk::DebugUtilsLabelEXT) {
    buffer.recorder.lock().labels.push(string(label.p_label_name).unwrap_or_default().into());
}

pub fn end_label(buffer: &CommandBuffer) {
    buffer.recorder.lock().labels.pop();
}
