//! Shader modules, pipelines and their caches.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;
use std::{fs, ptr};

use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};
use spirula_base::{Error, Result};
use spirula_job::{file_error, write_file};

use super::device::Device;
use super::floats::with_default_modes;
use super::handle::{Handle, Out};
use super::pointers::{bytes, find, list, string};
use super::{Allocator, Outcome, refuse};
use crate::identity::Identity;
use crate::pipeline::{Code, Pipeline, PipelineCache, Request, ShaderModule};

pub unsafe fn create_module(
    device: &Device,
    info: &vk::ShaderModuleCreateInfo,
    _: Allocator,
    made: Out<Handle<ShaderModule>>,
) -> Outcome {
    let module = ShaderModule::new(bytes(info.p_code.cast(), info.code_size));
    if let Some(folder) = &device.gpu.settings.modules {
        fs::create_dir_all(folder)
            .map_err(|cause| file_error("create", folder, cause))
            .and_then(|()| write_file(&folder.join(&module.file), |it| it.write_all(&module.bytes)))
            .map_err(refuse("save a module", vk::Result::ERROR_UNKNOWN))?;
    }
    device.hand_out(module, made)
}

pub unsafe fn create(
    device: &Device,
    cache: Handle<PipelineCache>,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: Allocator,
    made: *mut Handle<Pipeline>,
) -> Outcome {
    (0..count as usize).for_each(|index| made.add(index).write(Handle::NULL));
    let mut worst = vk::Result::SUCCESS;
    for (index, info) in list(infos, count).iter().enumerate() {
        let outcome = code(device, cache.get(), info).and_then(|code| {
            let pipeline = Pipeline::new(code, device.pipelines_made.fetch_add(1, Relaxed) + 1);
            device.hand_out(pipeline, &mut *made.add(index).cast())
        });
        if let Err(code) = outcome {
            worst = if worst.as_raw() < 0 { worst } else { code };
            if info.flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                break;
            }
        }
    }
    worst.result()
}

unsafe fn code(
    device: &Device,
    cache: Option<&PipelineCache>,
    info: &vk::ComputePipelineCreateInfo,
) -> Result<Arc<Code>, vk::Result> {
    let failed = || refuse("create a pipeline", vk::Result::ERROR_UNKNOWN);
    let (start, module) = (Instant::now(), Handle::<ShaderModule>::of(info.stage.module).share());
    let request = request(&info.stage).map_err(failed())?;
    let (code, flags) = match cache.and_then(|cache| cache.get(&module, &request)) {
        Some(code) => (code, Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT),
        None if info.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        None => {
            let code = Arc::new(
                with_default_modes(|| Code::new(&device.gpu, module, &request)).map_err(failed())?,
            );
            cache.inspect(|cache| cache.put(request, code.clone()));
            (code, Feedback::VALID)
        }
    };
    if let Some(wanted) = find::<vk::PipelineCreationFeedbackCreateInfo>(info.p_next) {
        let feedback =
            vk::PipelineCreationFeedback { flags, duration: start.elapsed().as_nanos() as u64 };
        wanted.p_pipeline_creation_feedback.write(feedback);
        (0..wanted.pipeline_stage_creation_feedback_count as usize).for_each(|stage| {
            wanted.p_pipeline_stage_creation_feedbacks.add(stage).write(feedback)
        });
    }
    Ok(code)
}

unsafe fn request(stage: &vk::PipelineShaderStageCreateInfo) -> Result<Request> {
    let constants = stage.p_specialization_info.as_ref().copied().unwrap_or_default();
    let data = bytes(constants.p_data, constants.data_size);
    let constant = |&vk::SpecializationMapEntry { constant_id: id, offset, size }: &_| {
        let own = data.get(offset as usize..).and_then(|rest| rest.get(..size)).ok_or_else(|| {
            Error::usage(format!("specialization constant {id} is {size} bytes at offset {offset}, but the data has only {}", data.len()))
        })?;
        Ok((id, own.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    };
    let required = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next);
    Ok(Request {
        entry: string(stage.p_name).unwrap_or_default(),
        constants: list(constants.p_map_entries, constants.map_entry_count)
            .iter()
            .map(constant)
            .collect::<Result<_>>()?,
        subgroup_size: required.map(|it| it.required_subgroup_size),
    })
}

pub fn create_cache(
    device: &Device,
    _: &vk::PipelineCacheCreateInfo,
    _: Allocator,
    made: Out<Handle<PipelineCache>>,
) -> Outcome {
    device.hand_out(PipelineCache::default(), made)
}

pub unsafe fn merge_caches(
    _: &Device,
    target: Handle<PipelineCache>,
    count: u32,
    sources: *const Handle<PipelineCache>,
) -> Outcome {
    list(sources, count).iter().for_each(|source| target.merge(source));
    Ok(())
}

/// It is only a header.
pub unsafe fn cache_data(
    device: &Device,
    _: Handle<PipelineCache>,
    size: &mut usize,
    data: *mut c_void,
) -> Outcome {
    const SIZE: usize = size_of::<vk::PipelineCacheHeaderVersionOne>();
    if !data.is_null() {
        if *size < SIZE {
            *size = 0;
            return Err(vk::Result::INCOMPLETE);
        }
        let own = Identity(&device.gpu.settings.profile).properties();
        let header = vk::PipelineCacheHeaderVersionOne {
            header_size: SIZE as u32,
            header_version: vk::PipelineCacheHeaderVersion::ONE,
            vendor_id: own.vendor_id,
            device_id: own.device_id,
            pipeline_cache_uuid: own.pipeline_cache_uuid,
        };
        ptr::write_unaligned(data.cast(), header);
    }
    *size = SIZE;
    Ok(())
}
