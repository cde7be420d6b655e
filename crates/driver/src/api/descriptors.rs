//! Descriptor sets: their layouts, pools and templates, and how they are updated, bound and pushed.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type};
use spirula_base::{Error, Result};
use spirula_runtime::ELEMENT_LIMIT;

use super::commands::CommandBuffer;
use super::device::Device;
use super::handle::{Handle, Out, Pool};
use super::pointers::{answer, bytes, find, list};
use super::{Allocator, Outcome, refuse, tensors};
use crate::descriptors::{Declared, Descriptor, Set, SetLayout, Update};
use crate::identity::properties::MANY_DESCRIPTORS;
use crate::memory::Resource;

const OFFERED: [Type; 6] = [
    Type::STORAGE_BUFFER,
    Type::STORAGE_BUFFER_DYNAMIC,
    Type::UNIFORM_BUFFER,
    Type::UNIFORM_BUFFER_DYNAMIC,
    Type::INLINE_UNIFORM_BLOCK,
    tensors::DESCRIPTOR,
];

pub struct PipelineLayout(Vec<Arc<SetLayout>>);

pub struct DescriptorPool {
    sets: Pool<Set>,
    most: usize,
}

pub struct Template(Vec<vk::DescriptorUpdateTemplateEntry>);

unsafe fn declared(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<Vec<Declared>> {
    let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = flags.map_or(&[][..], |it| list(it.p_binding_flags, it.binding_count));
    let declare = |(index, it): (usize, &vk::DescriptorSetLayoutBinding)| {
        let has = |flag| flags.get(index).is_some_and(|flags| flags.contains(flag));
        if it.descriptor_count > 0 && !OFFERED.contains(&it.descriptor_type) {
            let cause = format!("binding {} is of type {:?}", it.binding, it.descriptor_type);
            return Err(Error::unsupported(cause)
                .with_note("the device has no images, samplers or texel buffers"));
        }
        Ok(Declared {
            number: it.binding,
            ty: it.descriptor_type,
            count: it.descriptor_count,
            may_be_unset: has(Flags::PARTIALLY_BOUND),
            has_variable_count: has(Flags::VARIABLE_DESCRIPTOR_COUNT),
        })
    };
    let all: Vec<_> = list(info.p_bindings, info.binding_count)
        .iter()
        .enumerate()
        .map(declare)
        .collect::<Result<_>>()?;
    match all.iter().filter(|it| !it.has_variable_count).map(|it| u64::from(it.count)).sum::<u64>()
    {
        total if total > MANY_DESCRIPTORS.into() => Err(Error::unsupported(format!(
            "{total} descriptors are past the limit of {MANY_DESCRIPTORS}"
        ))),
        _ => Ok(all),
    }
}

pub unsafe fn create_set_layout(
    device: &Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    made: Out<Handle<SetLayout>>,
) -> Outcome {
    let all =
        declared(info).map_err(refuse("lay out a descriptor set", vk::Result::ERROR_UNKNOWN))?;
    device.hand_out(SetLayout::new(all), made)
}

pub unsafe fn layout_support(
    _: &Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    chain: *mut c_void,
) {
    let all = declared(info);
    let is_variable = all.iter().flatten().any(|it| it.has_variable_count);
    answer(chain, vk::DescriptorSetLayoutSupport::default().supported(all.is_ok()));
    let most = if is_variable { ELEMENT_LIMIT } else { 0 };
    answer(
        chain,
        vk::DescriptorSetVariableDescriptorCountLayoutSupport::default()
            .max_variable_descriptor_count(most),
    );
}

pub unsafe fn create_pipeline_layout(
    device: &Device,
    info: &vk::PipelineLayoutCreateInfo,
    _: Allocator,
    made: Out<Handle<PipelineLayout>>,
) -> Outcome {
    let sets = list(info.p_set_layouts.cast::<Handle<SetLayout>>(), info.set_layout_count).iter();
    device.hand_out(
        PipelineLayout(
            sets.map(|set| set.get().map(|_| set.share()).unwrap_or_default()).collect(),
        ),
        made,
    )
}

pub fn create_pool(
    device: &Device,
    info: &vk::DescriptorPoolCreateInfo,
    _: Allocator,
    made: Out<Handle<DescriptorPool>>,
) -> Outcome {
    device.hand_out(DescriptorPool { sets: Pool::new(), most: info.max_sets as usize }, made)
}

pub fn reset_pool(_: &Device, pool: Handle<DescriptorPool>, _: u32) -> Outcome {
    pool.sets.free_all();
    Ok(())
}

pub unsafe fn allocate(
    device: &Device,
    info: &vk::DescriptorSetAllocateInfo,
    made: *mut Handle<Set>,
) -> Outcome {
    let (pool, layouts) = (
        Handle::<DescriptorPool>::of(info.descriptor_pool),
        list(info.p_set_layouts, info.descriptor_set_count),
    );
    let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
    let counts = counts.map_or(&[][..], |it| list(it.p_descriptor_counts, it.descriptor_set_count));
    let fits = pool.sets.count() + layouts.len() <= pool.most
        && counts.iter().all(|&it| it <= MANY_DESCRIPTORS);
    for (index, &layout) in layouts.iter().enumerate() {
        let set = || {
            Set::new(
                Handle::<SetLayout>::of(layout).share(),
                counts.get(index).copied().unwrap_or(0),
            )
        };
        made.add(index).write(if fits { pool.sets.add(device, set()) } else { Handle::NULL });
    }
    fits.then_some(()).ok_or(vk::Result::ERROR_OUT_OF_POOL_MEMORY)
}

pub unsafe fn free(
    _: &Device,
    pool: Handle<DescriptorPool>,
    count: u32,
    sets: *const Handle<Set>,
) -> Outcome {
    pool.sets.free(list(sets, count));
    Ok(())
}

/// `count` descriptors of a type, from `start` and `stride` bytes apart.
unsafe fn update_at(ty: Type, count: u32, start: *const c_void, stride: usize) -> Update {
    if ty == Type::INLINE_UNIFORM_BLOCK {
        return Update::Inline(bytes(start, count as usize).into());
    }
    let descriptor = |index| {
        let at = start.byte_add(index * stride);
        let (resource, offset, range) = match ty {
            tensors::DESCRIPTOR => (
                tensors::viewed(at.cast::<Handle<tensors::View>>().read_unaligned()),
                0,
                vk::WHOLE_SIZE,
            ),
            _ => {
                let info = at.cast::<vk::DescriptorBufferInfo>().read_unaligned();
                let buffer = Handle::<Resource>::of(info.buffer);
                (buffer.get().map(|_| buffer.share()), info.offset, info.range)
            }
        };
        resource.map_or(Descriptor::Null, |resource| Descriptor::Span(resource.span(offset, range)))
    };
    Update::Descriptors((0..count as usize).map(descriptor).collect())
}

unsafe fn write(set: &Set, write: &vk::WriteDescriptorSet) -> Result<()> {
    let (start, stride) = match write.descriptor_type {
        Type::INLINE_UNIFORM_BLOCK => {
            (find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next).map(|it| it.p_data), 1)
        }
        tensors::DESCRIPTOR => {
            (find::<tensors::Write>(write.p_next).map(|it| it.views), size_of::<u64>())
        }
        ty => (
            OFFERED.contains(&ty).then_some(write.p_buffer_info.cast()),
            size_of::<vk::DescriptorBufferInfo>(),
        ),
    };
    let missing = || {
        Error::usage(format!(
            "the update of binding {} has no buffers, tensors or bytes",
            write.dst_binding
        ))
    };
    let start = start.filter(|start| !start.is_null()).ok_or_else(missing)?;
    set.write(
        write.dst_binding,
        write.dst_array_element,
        update_at(write.descriptor_type, write.descriptor_count, start, stride),
    )
}

pub unsafe fn update(
    _: &Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) -> Result<()> {
    list(writes, write_count)
        .iter()
        .try_for_each(|it| write(&Handle::<Set>::of(it.dst_set), it))?;
    list(copies, copy_count).iter().try_for_each(|copy| {
        let update = Handle::<Set>::of(copy.src_set).read(
            copy.src_binding,
            copy.src_array_element,
            copy.descriptor_count,
        )?;
        Handle::<Set>::of(copy.dst_set).write(copy.dst_binding, copy.dst_array_element, update)
    })
}

pub unsafe fn create_template(
    device: &Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    _: Allocator,
    made: Out<Handle<Template>>,
) -> Outcome {
    device.hand_out(
        Template(list(info.p_descriptor_update_entries, info.descriptor_update_entry_count).into()),
        made,
    )
}

impl Template {
    unsafe fn apply(&self, set: &Set, data: *const c_void) -> Result<()> {
        self.0.iter().try_for_each(|it| {
            let update = update_at(
                it.descriptor_type,
                it.descriptor_count,
                data.byte_add(it.offset),
                it.stride,
            );
            set.write(it.dst_binding, it.dst_array_element, update)
        })
    }
}

pub unsafe fn update_with_template(
    _: &Device,
    set: Handle<Set>,
    template: Handle<Template>,
    data: *const c_void,
) -> Result<()> {
    template.apply(&set, data)
}

pub unsafe fn bind(
    buffer: &CommandBuffer,
    _: vk::PipelineBindPoint,
    layout: Handle<PipelineLayout>,
    first: u32,
    count: u32,
    sets: *const Handle<Set>,
    offset_count: u32,
    offsets: *const u32,
) -> Result<()> {
    let (mut recorder, mut offsets) =
        (buffer.recorder.lock(), list(offsets, offset_count).iter().copied());
    for (set, number) in
        list(sets, count).iter().zip(first as usize..).filter(|(set, _)| set.get().is_some())
    {
        layout.set(number)?;
        recorder.bind_set(
            number,
            set.share(),
            offsets.by_ref().take(set.layout.dynamic_count).collect(),
        );
    }
    Ok(())
}

impl PipelineLayout {
    fn set(&self, number: usize) -> Result<&Arc<SetLayout>> {
        let missing = || Error::usage(format!("set {number} is given, but the layout lacks it"));
        self.0.get(number).ok_or_else(missing)
    }

    fn pushed_set(&self, buffer: &CommandBuffer, number: u32) -> Result<Arc<Set>> {
        let layout = self.set(number as usize)?;
        Ok(buffer.recorder.lock().pushed_set(number as usize, layout))
    }
}

pub unsafe fn push(
    buffer: &CommandBuffer,
    _: vk::PipelineBindPoint,
    layout: Handle<PipelineLayout>,
    number: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) -> Result<()> {
    let set = layout.pushed_set(buffer, number)?;
    list(writes, count).iter().try_for_each(|it| write(&set, it))
}

pub unsafe fn push_with_template(
    buffer: &CommandBuffer,
    template: Handle<Template>,
    layout: Handle<PipelineLayout>,
    number: u32,
    data: *const c_void,
) -> Result<()> {
    template.apply(&*layout.pushed_set(buffer, number)?, data)
}
