//! The commands that convert a cooperative vector's matrix.

use std::ffi::c_void;

use ash::vk::{self, ComponentTypeKHR as Component};
use spirula_base::{Error, FloatFormat, Result};
use spirula_runtime::Memory;

use super::commands::CommandBuffer;
use super::device::Device;
use super::floats::with_default_modes;
use super::pointers::{bytes, list, structures};
use super::{Outcome, refuse};
use crate::conversion::{Conversion, Matrix};
use crate::identity::matrices::{BFLOAT16, E4M3, E5M2};
use crate::transfer::Transfer;

const ROW_MAJOR: i32 = 0;
const COLUMN_MAJOR: i32 = 1;

structures! {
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
