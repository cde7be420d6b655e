//! The multiply-adds that a device lists.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use ash::vk;
use spirula_base::Result;
use spirula_runtime::profile::{MatrixScope, MatrixSupport, MatrixTypes, Shape};

use crate::features::Features;
use crate::gpu::Attempt;
use crate::instance::loader;

const MATRIX_2: &CStr = c"VK_NV_cooperative_matrix2";
const FLEXIBLE_DIMENSIONS: usize = 1;

/// `VkCooperativeMatrixPropertiesKHR`, or with `invocations` NVIDIA's flexible dimensions, which
/// `ash` lacks.
#[derive(Clone, Copy)]
#[repr(C)]
struct Row<Invocations> {
    s_type: i32,
    next: *mut c_void,
    shape: [u32; 3],
    types: [i32; 4],
    saturating: vk::Bool32,
    scope: vk::ScopeKHR,
    invocations: Invocations,
}

/// `VkPhysicalDeviceCooperativeMatrix2PropertiesNV`.
#[derive(Default)]
#[repr(C)]
struct Matrix2Properties {
    header: vk::BaseOutStructure<'static>,
    largest_workgroup: u32,
    longest_side: u32,
    reserved_shared_memory: u32,
}

/// # Safety
/// `device` is one of `instance`, and has these features.
pub unsafe fn of(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    features: &Features,
) -> Result<Vec<MatrixSupport>> {
    let mut all = Vec::new();
    if features.has(c"VK_KHR_cooperative_matrix", 0) {
        let function = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
        // SAFETY: the device has the extension, and this is its structure.
        let rows = unsafe { list::<()>(instance, device, function, 1000506001) }?;
        all.extend(rows.iter().filter_map(Row::support));
    }
    if features.has(MATRIX_2, FLEXIBLE_DIMENSIONS) {
        let mut properties = Matrix2Properties::default();
        properties.header.s_type = vk::StructureType::from_raw(1000593002);
        let p_next = (&raw mut properties).cast();
        let mut chain = vk::PhysicalDeviceProperties2 { p_next, ..Default::default() };
        let function = c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";
        // SAFETY: the device has the extension, and these are its structures.
        let rows = unsafe {
            instance.get_physical_device_properties2(device, &mut chain);
            list::<u32>(instance, device, function, 1000593001)?
        };
        all.extend(rows.iter().filter_map(|row| {
            Some(MatrixSupport {
                multiples_up_to: Some(properties.longest_side),
                invocations: Some(row.invocations).filter(|&count| count > 0),
                ..row.support()?
            })
        }));
    }
    Ok(merged(all))
}

/// # Safety
/// `device` is one of `instance`, and `function` lists its `Row<T>`s, whose structure type is `s_type`.
unsafe fn list<T: Copy + Default>(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    function: &CStr,
    s_type: i32,
) -> Result<Vec<Row<T>>> {
    type Lister<T> =
        unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut Row<T>) -> vk::Result;
    let (scope, invocations) = Default::default();
    let blank = Row {
        s_type,
        next: null_mut(),
        shape: [0; 3],
        types: [0; 4],
        saturating: 0,
        scope,
        invocations,
    };
    // SAFETY: the caller vouches for the function, which writes no more rows than it is given.
    unsafe {
        let Some(found) = loader()?.get_instance_proc_addr(instance.handle(), function.as_ptr())
        else {
            return Ok(Vec::new());
        };
        let list = std::mem::transmute::<unsafe extern "system" fn(), Lister<T>>(found);
        let mut count = 0;
        list(device, &mut count, null_mut()).result().attempt("count the matrix shapes")?;
        let mut rows = vec![blank; count as usize];
        list(device, &mut count, rows.as_mut_ptr()).result().attempt("list the matrix shapes")?;
        rows.truncate(count as usize);
        Ok(rows)
    }
}

impl<T> Row<T> {
    /// Nothing for a type or a scope that no kernel on the CPU can have.
    fn support(&self) -> Option<MatrixSupport> {
        let types: Option<Vec<_>> = self.types.iter().map(|&ty| type_name(ty)).collect();
        Some(MatrixSupport {
            shapes: vec![Shape(Some(self.shape).filter(|shape| !shape.contains(&0))?)],
            types: vec![MatrixTypes(types?.try_into().ok()?)],
            scope: match self.scope {
                vk::ScopeKHR::SUBGROUP => MatrixScope::Subgroup,
                vk::ScopeKHR::WORKGROUP => MatrixScope::Workgroup,
                _ => return None,
            },
            saturating: self.saturating != 0,
            multiples_up_to: None,
            invocations: None,
        })
    }
}

/// Of a `VkComponentTypeKHR`.
fn type_name(ty: i32) -> Option<String> {
    let (name, _) = MatrixTypes::COMPONENTS.into_iter().find(|&(_, code)| code == ty)?;
    Some(name.into())
}

/// Joins the rows that differ only in their types.
fn merged(rows: Vec<MatrixSupport>) -> Vec<MatrixSupport> {
    let mut merged: Vec<MatrixSupport> = Vec::new();
    for row in rows {
        let is_alike = |other: &&mut MatrixSupport| {
            MatrixSupport { types: row.types.clone(), ..(**other).clone() } == row
        };
        match merged.iter_mut().find(is_alike) {
            Some(other) => other.types.extend(row.types),
            None => merged.push(row),
        }
    }
    merged
}
