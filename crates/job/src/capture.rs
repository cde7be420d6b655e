//! Writes a dispatch that some program made as a job, which expects the results that it had.

use std::io::Write;
use std::path::Path;

use spirula_base::Result;
use spirula_ir::{Descriptor, Program, Specialization};
use spirula_runtime::{Address, Buffer, Dispatch, Kernel, Memory, View};

use crate::folder::Folder;
use crate::output::Writer;
use crate::save::{write_bits, write_npy};
use crate::{Contents, Dtype, Reflection, Slot};

/// A dispatch, and what it is about to change.
pub struct Capture<'a> {
    kernel: &'a Kernel,
    choices: &'a Specialization,
    reflection: Reflection,
    dispatch: &'a Dispatch<'a>,
    /// For each buffer that the kernel may write.
    originals: Vec<Option<Buffer>>,
}

impl<'a> Capture<'a> {
    /// To be called before the dispatch runs.
    pub fn begin(
        kernel: &'a Kernel,
        choices: &'a Specialization,
        dispatch: &'a Dispatch<'a>,
    ) -> Result<Self> {
        let reflection = Reflection::of(&kernel.module, choices.entry.as_deref())?;
        let mut is_written = vec![reflection.writes_addresses; dispatch.buffers.len()];
        for view in &dispatch.views {
            is_written[view.buffer] |=
                reflection.variables_at(view.descriptor).any(|it| it.is_written);
        }
        let buffers = dispatch.buffers.iter().zip(is_written);
        let originals = buffers
            .map(|(&(_, memory), is_written)| is_written.then(|| copy_of(memory)).transpose());
        Ok(Self {
            originals: originals.collect::<Result<_>>()?,
            kernel,
            choices,
            reflection,
            dispatch,
        })
    }

    /// To be called afterwards. `addressed` are the buffers that have to stay where they are, since the
    /// kernel follows pointers into them. The job states its subgroup size if someone chose that, or if
    /// it would otherwise get another.
    pub fn save(
        &self,
        folder: &Path,
        comment: &str,
        addressed: &[Address],
        is_size_chosen: bool,
    ) -> Result<()> {
        let Dispatch { groups, base, push, buffers, views } = self.dispatch;
        let kernel = self.kernel.flat_module()?.to_bytes();
        let mut out = Folder::new(comment, &kernel, *groups, *base);
        self.choices
            .entry
            .iter()
            .filter(|&it| it != "main")
            .for_each(|it| out.key("entry", it.as_str()));
        let size = self
            .choices
            .subgroup_size
            .filter(|&it| is_size_chosen || it != Program::DEFAULT_SUBGROUP_SIZE);
        size.into_iter().for_each(|size| out.key("subgroup_size", size));
        out.push(push, &self.reflection, |_| None);
        out.constants(&self.choices.constants);
        let (tensors, plain): (Vec<_>, Vec<_>) = views
            .iter()
            .filter(|view| view.descriptor.shaped().is_none())
            .partition(|view| self.shape_of(view).is_some());
        for (index, &(address, _)) in buffers.iter().enumerate() {
            let own = Vec::from_iter(plain.iter().copied().filter(|view| view.buffer == index));
            let pinned = addressed.contains(&address).then_some(address);
            if !own.is_empty() || pinned.is_some() {
                self.buffer(&mut out, index, &own, pinned)?;
            }
        }
        tensors.into_iter().try_for_each(|view| self.tensor(&mut out, view))?;
        out.publish(folder, |name| Ok(folder.join(name))).map(drop)
    }

    fn buffer(
        &self,
        out: &mut Folder,
        index: usize,
        views: &[&View],
        pinned: Option<Address>,
    ) -> Result<()> {
        let (address, memory) = self.dispatch.buffers[index];
        let name = views
            .first()
            .map_or(format!("address{:#x}", address.bits()), |it| Slot::of(it).file_stem());
        let whole = match views {
            [only] if only.offset == 0 && only.range.is_none_or(|it| it == memory.size()) => {
                Some(Slot::of(only))
            }
            _ => None,
        };
        out.table("buffer", whole);
        if whole.is_none() {
            out.key("name", name.as_str());
        }
        pinned.into_iter().for_each(|address| out.key("address", address.bits() as i64));
        let descriptors = Vec::from_iter(views.iter().map(|view| view.descriptor));
        let dtype = match self.reflection.dtypes_at(&descriptors)[..] {
            [only]
                if only.numpy_name().is_some() && memory.size().is_multiple_of(only.size_of(1)) =>
            {
                only
            }
            _ => Dtype::U8,
        };
        let array = |bytes| -> Writer {
            let contents = Contents { dtype, shape: vec![dtype.count_in(memory.size())], bytes };
            Box::new(move |file: &mut dyn Write| write_bits(&contents, dtype, file))
        };
        self.arrays(out, &name, index, 0..memory.size(), array)?;
        views.iter().filter(|_| whole.is_none()).for_each(|view| out.view(&name, view));
        Ok(())
    }

    fn tensor(&self, out: &mut Folder, view: &View) -> Result<()> {
        let (shape, slot) = (self.shape_of(view).unwrap_or_default(), Slot::of(view));
        let dtype =
            self.reflection.dtypes_at(&[view.descriptor]).first().copied().unwrap_or(Dtype::U8);
        out.table("tensor", Some(slot));
        out.key("dtype", dtype.to_string());
        let size = dtype.size_of(shape.iter().product());
        self.arrays(out, &slot.file_stem(), view.buffer, view.offset..view.offset + size, |bytes| {
            let contents = Contents { dtype, shape: shape.clone(), bytes };
            Box::new(move |file: &mut dyn Write| write_npy(&contents, file))
        })
    }

    /// Writes `data`, and `expect` if the kernel may have changed those bytes of that buffer.
    fn arrays(
        &self,
        out: &mut Folder,
        name: &str,
        buffer: usize,
        bytes: std::ops::Range<u64>,
        array: impl Fn(Buffer) -> Writer<'static>,
    ) -> Result<()> {
        let now =
            copy_of(self.dispatch.buffers[buffer].1.slice(bytes.clone()).unwrap_or(Memory::EMPTY))?;
        match &self.originals[buffer] {
            Some(original) => {
                let before = Buffer::copy_of(
                    original.get(bytes.start as usize..bytes.end as usize).unwrap_or_default(),
                )?;
                out.array("data", name.into(), array(before));
                out.array("expect", format!("{name}_expected"), array(now));
            }
            None => out.array("data", name.into(), array(now)),
        }
        Ok(())
    }

    /// If the view is of a tensor.
    fn shape_of(&self, tensor: &View) -> Option<Vec<u64>> {
        self.reflection.variables_at(tensor.descriptor).find_map(|it| it.tensor.as_ref())?;
        let wanted: (Descriptor, _) = (tensor.descriptor.shape(), tensor.element);
        let view = self.dispatch.views.iter().find(|it| (it.descriptor, it.element) == wanted);
        let sizes = view.into_iter().flat_map(|view| {
            let offsets = (view.offset..view.offset + view.range.unwrap_or(0)).step_by(4);
            offsets.map(|offset| self.dispatch.buffers[view.buffer].1.load(offset, 4))
        });
        Some(sizes.collect())
    }
}

pub(crate) fn copy_of(memory: Memory) -> Result<Buffer> {
    let mut copy = Buffer::zeroed(memory.size())?;
    Memory::new(&mut copy)?.copy_from(memory);
    Ok(copy)
}
