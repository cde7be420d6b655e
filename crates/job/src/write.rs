//! Writes a loaded job into a folder, around a rewritten kernel.
//!
//! It keeps to the keys that the simplest runner knows, as far as the job allows: whole buffers
//! from `.npy` files, compared in their own type.

use std::path::{Path, PathBuf};

use spirula_base::Result;
use spirula_ir::Descriptor;
use spirula_runtime::Buffer;

use crate::folder::Folder;
use crate::load::tensors::shape_bytes;
use crate::save::{write_bits, write_npy};
use crate::{
    BufferSpec, Contents, Dtype, Initial, Job, Loaded, LoadedBuffer, Reflection, Slot, Tolerance,
};

/// A kernel that takes the place of a job's own, with every choice made.
pub struct Rewritten<'a> {
    /// In SPIR-V's binary form.
    pub kernel: &'a [u8],
    pub reflection: &'a Reflection,
    pub subgroup_size: Option<u32>,
    /// The tensors that are now buffers, and where their dimensions go.
    pub shapes: &'a [(Descriptor, Descriptor)],
}

impl Job {
    /// Gives the files. None appears until all have been written.
    pub fn write(
        &self,
        loaded: &mut Loaded,
        new: &Rewritten,
        folder: &Path,
    ) -> Result<Vec<PathBuf>> {
        let (push, views) = loaded.dispatch().map(|it| (it.push, it.views))?;
        let mut out = Folder::new("", new.kernel, loaded.groups, self.base_group);
        new.subgroup_size.into_iter().for_each(|size| out.key("subgroup_size", size));
        out.push(&push, new.reflection, |address| {
            loaded.buffers.iter().find(|it| it.address == address)?.name.as_deref()
        });
        for (index, (spec, buffer)) in self.buffers.iter().zip(&loaded.buffers).enumerate() {
            let own = views.iter().filter(|view| view.buffer == index);
            out.buffer(spec, buffer, &Vec::from_iter(own.map(|view| view.descriptor)), new)?;
        }
        // After the others, which so keep their addresses.
        for buffer in &loaded.buffers {
            let is_its =
                |it: &&(Descriptor, _)| buffer.slot.is_some_and(|slot| slot.descriptor == it.0);
            if let (Some(slot), Some(&(_, descriptor))) =
                (buffer.slot, new.shapes.iter().find(is_its))
            {
                out.shape(buffer, Slot { descriptor, ..slot })?;
            }
        }
        for (spec, view) in self.views.iter().zip(&views) {
            out.view(&spec.buffer.value, view);
        }
        out.publish(folder, |name| loaded.destination(folder, name))
    }
}

impl<'a> Folder<'a> {
    fn buffer(
        &mut self,
        spec: &BufferSpec,
        buffer: &'a LoadedBuffer,
        descriptors: &[Descriptor],
        new: &Rewritten,
    ) -> Result<()> {
        let mut variables = descriptors.iter().flat_map(|&it| new.reflection.variables_at(it));
        let is_tensor = variables.any(|variable| variable.tensor.is_some());
        self.table(if is_tensor { "tensor" } else { "buffer" }, buffer.slot);
        spec.name().into_iter().for_each(|name| self.key("name", name));
        spec.address.iter().for_each(|address| self.key("address", address.value.bits() as i64));

        let (contents, stem) = (&buffer.contents, buffer.file_stem());
        let expected = buffer.expected.as_ref().map(|it| it.in_own_type()).transpose()?;
        // NumPy has no small floats, and their bits will do only for an exact comparison.
        let needs_values = |(values, tolerance): &(Contents, Tolerance)| {
            let has_nan = || (0..values.count()).any(|at| values.element(at).to_f64().is_nan());
            values.dtype.numpy_name().is_none() && (*tolerance != Tolerance::default() || has_nan())
        };
        let keeps_type = is_tensor || expected.as_ref().is_some_and(needs_values);
        let suits =
            |&dtype: &Dtype| matches!(new.reflection.check_type(descriptors, dtype), Ok(None));
        let dtype = match keeps_type {
            true => contents.dtype,
            false => Some(contents.dtype.in_numpy()).filter(suits).unwrap_or(Dtype::U8),
        };
        if !matches!(spec.initial.value, Initial::Data(_)) {
            match is_tensor {
                true => {
                    self.key("zeros", Vec::from_iter(contents.shape.iter().map(|&it| it as i64)))
                }
                false => self.key("zeros", dtype.count_in(contents.bytes.len() as u64) as i64),
            }
            self.key("dtype", dtype.to_string());
        } else if keeps_type {
            self.array("data", stem.clone(), Box::new(|file| write_npy(contents, file)));
            self.key("dtype", dtype.to_string());
        } else {
            self.array(
                "data",
                stem.clone(),
                Box::new(move |file| write_bits(contents, dtype, file)),
            );
        }
        let Some((values, tolerance)) = expected else { return Ok(()) };
        self.array(
            "expect",
            stem + "_expected",
            Box::new(move |file| match keeps_type {
                true => write_npy(&values, file),
                false => write_bits(&values, values.dtype.in_numpy(), file),
            }),
        );
        for (key, bound) in [("rtol", tolerance.relative), ("atol", tolerance.absolute)] {
            if bound != 0.0 {
                self.key(key, bound);
            }
        }
        Ok(())
    }

    fn shape(&mut self, tensor: &LoadedBuffer, slot: Slot) -> Result<()> {
        let sizes = &tensor.contents.shape;
        let bytes = Buffer::copy_of(&shape_bytes(sizes))?;
        let shape = Contents { dtype: Dtype::U32, shape: vec![sizes.len() as u64], bytes };
        self.table("buffer", Some(slot));
        self.array(
            "data",
            tensor.file_stem() + "_shape",
            Box::new(move |file| write_npy(&shape, file)),
        );
        Ok(())
    }
}
