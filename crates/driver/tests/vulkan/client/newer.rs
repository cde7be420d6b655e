//! `VK_ARM_tensors` and `VK_NV_cooperative_vector`, which are newer than ash.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use super::{Access, Commands, Gpu, Instance, Memory, Stage, vk};

pub const TENSORS: &CStr = c"VK_ARM_tensors";
pub const VECTORS: &CStr = c"VK_NV_cooperative_vector";
pub const TENSOR: vk::DescriptorType = vk::DescriptorType::from_raw(1000460000);
pub const CONVERSION_STAGE: Stage = Stage::from_raw(1 << 44);

macro_rules! structures {
    ($($name:ident = $tag:literal { $($field:ident: $type:ty),* })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            pub tag: i32,
            pub next: *const c_void,
            $(pub $field: $type),*
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: it has only numbers and raw pointers.
                Self { tag: $tag, ..unsafe { mem::zeroed() } }
            }
        }
    )*};
}

structures! {
    TensorInfo = 1000460000 {
        flags: u64, description: *const Description, sharing: i32, families: u32, indices: *const u32
    }
    ViewInfo = 1000460001 { flags: u64, tensor: u64, format: vk::Format }
    BindInfo = 1000460002 { tensor: u64, memory: vk::DeviceMemory, offset: u64 }
    TensorWrite = 1000460003 { count: u32, views: *const u64 }
    Description = 1000460006 {
        tiling: i32, format: vk::Format, rank: u32, shape: *const i64, strides: *const i64, usage: u64
    }
    RequirementsInfo = 1000460007 { tensor: u64 }
    TensorBarrier = 1000460008 {
        from_stage: Stage, from_access: Access, to_stage: Stage, to_access: Access,
        families: [u32; 2], tensor: u64
    }
    TensorFeatures = 1000460009 { features: [vk::Bool32; 6] }
    CopyInfo = 1000460011 { from: u64, to: u64, count: u32, regions: *const Region }
    Region = 1000460012 { rank: u32, offsets_and_extent: [*const u64; 3] }
    TensorDependency = 1000460013 { count: u32, barriers: *const TensorBarrier }
    VectorFeatures = 1000491000 { features: [vk::Bool32; 2] }
    VectorTypes = 1000491002 { types: [i32; 5], transpose: vk::Bool32 }
    Conversion = 1000491004 {
        from_size: usize, from: u64, to_size: *mut usize, to: u64, from_type: i32, to_type: i32,
        rows: u32, columns: u32, from_layout: i32, from_stride: usize, to_layout: i32, to_stride: usize
    }
}

macro_rules! extends {
    ($($base:ident: $part:ty),*) => {$(
        // SAFETY: the specification allows it in that chain, and it starts as every structure does.
        unsafe impl vk::$base for $part {}
    )*};
}

extends! {
    ExtendsPhysicalDeviceFeatures2: TensorFeatures, ExtendsDeviceCreateInfo: TensorFeatures,
    ExtendsPhysicalDeviceFeatures2: VectorFeatures, ExtendsDeviceCreateInfo: VectorFeatures,
    ExtendsWriteDescriptorSet: TensorWrite
}

/// Gives a command its signature.
macro_rules! typed {
    ($found:expr, $($signature:tt)*) => {{
        let found = $found.expect("the extension has this command");
        // SAFETY: the signature is the one in Vulkan's header.
        unsafe { mem::transmute::<unsafe extern "system" fn(), unsafe extern "system" $($signature)*>(found) }
    }};
}

type Allocator = usize;

#[derive(Clone, Copy)]
pub struct Tensor {
    handle: u64,
    view: u64,
    pub memory: Memory,
}

impl Instance {
    pub fn vector_types(&self) -> Vec<[i32; 5]> {
        let name = c"vkGetPhysicalDeviceCooperativeVectorPropertiesNV";
        let found = call!(self.entry.get_instance_proc_addr(self.handle(), name.as_ptr()));
        let list = typed!(found, fn(vk::PhysicalDevice, &mut u32, *mut VectorTypes) -> vk::Result);
        let mut count = 0;
        call!(list(self.physical, &mut count, ptr::null_mut())).result().unwrap();
        let mut all = vec![VectorTypes::default(); count as usize];
        call!(list(self.physical, &mut count, all.as_mut_ptr())).result().unwrap();
        all.iter().map(|it| it.types).collect()
    }
}

impl Gpu {
    pub fn find(&self, name: &CStr) -> vk::PFN_vkVoidFunction {
        call!(self.instance.get_device_proc_addr(self.handle(), name.as_ptr()))
    }

    fn create_newer<T>(&self, [create, destroy]: [&CStr; 2], info: &T) -> u64 {
        let create =
            typed!(self.find(create), fn(vk::Device, &T, Allocator, &mut u64) -> vk::Result);
        let destroy = typed!(self.find(destroy), fn(vk::Device, u64, Allocator));
        let mut handle = 0;
        call!(create(self.handle(), info, 0, &mut handle)).result().unwrap();
        self.defer(move |device| call!(destroy(device.handle(), handle, 0)));
        handle
    }

    /// A packed tensor of `u32`, which is not at the start of its allocation.
    pub fn tensor(&self, shape: &[i64], is_linear: bool) -> Tensor {
        const SHADER_AND_TRANSFERS: u64 = 2 | 4 | 8;
        let format = vk::Format::R32_UINT;
        let description = Description {
            tiling: is_linear.into(),
            format,
            rank: shape.len() as u32,
            shape: shape.as_ptr(),
            usage: SHADER_AND_TRANSFERS,
            ..Default::default()
        };
        let info = TensorInfo { description: &description, ..Default::default() };
        let tensor = self.create_newer([c"vkCreateTensorARM", c"vkDestroyTensorARM"], &info);

        let found = self.find(c"vkGetTensorMemoryRequirementsARM");
        let ask = typed!(found, fn(vk::Device, &RequirementsInfo, &mut vk::MemoryRequirements2));
        let mut needs = vk::MemoryRequirements2::default();
        call!(ask(self.handle(), &RequirementsInfo { tensor, ..Default::default() }, &mut needs));
        let vk::MemoryRequirements { size, alignment: offset, .. } = needs.memory_requirements;
        let memory =
            self.memory(offset + size).part(offset, 4 * shape.iter().product::<i64>() as u64);

        let found = self.find(c"vkBindTensorMemoryARM");
        let bind = typed!(found, fn(vk::Device, u32, &BindInfo) -> vk::Result);
        let info = BindInfo { tensor, memory: memory.handle, offset, ..Default::default() };
        call!(bind(self.handle(), 1, &info)).result().unwrap();

        let info = ViewInfo { tensor, format, ..Default::default() };
        let view = self.create_newer([c"vkCreateTensorViewARM", c"vkDestroyTensorViewARM"], &info);
        Tensor { handle: tensor, view, memory }
    }

    pub fn write_tensor(&self, set: vk::DescriptorSet, binding: u32, tensor: Tensor) {
        let mut views = TensorWrite { count: 1, views: &tensor.view, ..Default::default() };
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .descriptor_type(TENSOR)
            .descriptor_count(1)
            .push_next(&mut views);
        call!(self.update_descriptor_sets(&[write], &[]));
    }

    /// The size of the result, which is written too if there is a place for it.
    pub fn convert(&self, conversion: Conversion, mut size: usize) -> usize {
        let found = self.find(c"vkConvertCooperativeVectorMatrixNV");
        let convert = typed!(found, fn(vk::Device, &Conversion) -> vk::Result);
        let conversion = Conversion { to_size: &mut size, ..conversion };
        call!(convert(self.handle(), &conversion)).result().unwrap();
        size
    }
}

impl Commands<'_> {
    pub fn convert(self, conversion: Conversion, mut size: usize) -> Self {
        let found = self.gpu.find(c"vkCmdConvertCooperativeVectorMatrixNV");
        let convert = typed!(found, fn(vk::CommandBuffer, u32, &Conversion));
        call!(convert(self.raw, 1, &Conversion { to_size: &mut size, ..conversion }));
        self
    }

    pub fn copy_tensor(self, from: Tensor, to: Tensor) -> Self {
        let copy = typed!(self.gpu.find(c"vkCmdCopyTensorARM"), fn(vk::CommandBuffer, &CopyInfo));
        let (from, to, all) = (from.handle, to.handle, Region::default());
        call!(copy(
            self.raw,
            &CopyInfo { from, to, count: 1, regions: &all, ..Default::default() }
        ));
        self
    }

    /// The barrier may be in the chain by itself, or in a list.
    pub fn tensor_barrier(
        self,
        tensor: Tensor,
        [(from_stage, from_access), (to_stage, to_access)]: [(Stage, Access); 2],
        is_listed: bool,
    ) -> Self {
        let (tensor, families) = (tensor.handle, [vk::QUEUE_FAMILY_IGNORED; 2]);
        let barrier = TensorBarrier {
            from_stage,
            from_access,
            to_stage,
            to_access,
            families,
            tensor,
            ..Default::default()
        };
        let list = TensorDependency { count: 1, barriers: &barrier, ..Default::default() };
        let p_next = if is_listed { (&raw const list).cast() } else { (&raw const barrier).cast() };
        let info = vk::DependencyInfo { p_next, ..Default::default() };
        call!(self.gpu.cmd_pipeline_barrier2(self.raw, &info));
        self
    }
}
