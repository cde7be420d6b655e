//! Turns a job into the buffers and constants of a dispatch.

mod arguments;
mod bind;
mod open;
pub(crate) mod tensors;

use std::collections::HashSet;
use std::path::PathBuf;

use spirula_base::{Error, ErrorKind, Place, Result};
use spirula_ir::Descriptor;
use spirula_runtime::{Address, Buffer, Dispatch, Memory, View};

use self::bind::Bindings;
use crate::compare::Expected;
use crate::{Comparison, Contents, Job, Miss, Origin, Reflection, Slot, Tolerance, push};

/// A job whose buffers are in memory.
#[derive(Debug)]
pub struct Loaded {
    pub groups: [u32; 3],
    base: [u32; 3],
    pub buffers: Vec<LoadedBuffer>,
    /// What is allowed but probably a mistake, each with its place.
    pub warnings: Vec<String>,
    push: Vec<u8>,
    views: Vec<View>,
    /// The dimensions of the tensors.
    shapes: Option<(Address, Buffer)>,
    /// The files that outputs must not replace.
    pub inputs: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct LoadedBuffer {
    /// What the job calls it.
    pub name: Option<String>,
    /// What the kernel calls it.
    pub variable: Option<String>,
    /// Where it is bound as a whole.
    pub slot: Option<Slot>,
    pub address: Address,
    pub contents: Contents,
    /// Whether the kernel may write it.
    pub is_output: bool,
    pub(crate) expected: Option<Expected>,
    pub(crate) tolerance: Tolerance,
}

impl Job {
    /// Reads the job's arrays into buffers. All that can be checked without them is checked first.
    pub fn load(&self, kernel: &Reflection) -> Result<Loaded> {
        let groups = self.groups.ok_or_else(|| {
            let error = Error::usage("the number of workgroups is not given").at(self.place());
            error.with_help("add groups = [X, Y, Z] to a job file, or pass --groups X,Y,Z")
        })?;
        arguments::check_kind(self, kernel)?;
        let mut bindings = Bindings::of(self)?;
        tensors::check_kinds(self, kernel)?;
        let mut warnings = self.unused_facts(kernel);
        if groups.contains(&0) {
            warnings.push(no_workgroups(groups));
        }
        let address_of = |name: &str| Ok(bindings.addresses[bindings.named(name)?]);
        let push = match &kernel.signature {
            Some(signature) => arguments::lay_out(self, signature, &mut bindings)?,
            None => push::lay_out(&self.push, kernel, address_of, &mut warnings)?,
        };
        let (mut buffers, mut arrays) = (Vec::new(), Vec::new());
        for (index, spec) in self.buffers.iter().enumerate() {
            let descriptors = &bindings.descriptors[index];
            let opened = open::open(spec, descriptors, kernel, &mut warnings)?;
            let mut variables = descriptors.iter().flat_map(|&each| kernel.variables_at(each));
            let slot = spec.slot.as_ref().map(|slot| slot.value);
            let is_addressed = spec.name.is_some() || spec.address.is_some();
            buffers.push(LoadedBuffer {
                name: spec.name().map(str::to_owned),
                variable: slot.and_then(|slot| {
                    kernel
                        .variables_at(slot.descriptor)
                        .find_map(|each| each.names.first().cloned())
                }),
                slot,
                address: bindings.addresses[index],
                contents: opened.contents,
                is_output: variables.any(|variable| variable.is_written)
                    || (is_addressed && kernel.writes_addresses),
                expected: opened.expected,
                tolerance: spec.tolerance,
            });
            if spec.dtype.is_none() && opened.data.is_some() {
                let buffer = &buffers[index];
                let pointers = kernel.push.iter().filter(|it| it.holds(&push, buffer.address));
                let mut doubts =
                    pointers.filter_map(|it| kernel.check_pointee(it, buffer.contents.dtype));
                warnings.extend(doubts.next().map(|it| open::warning(&spec.initial.origin, it)));
            }
            arrays.push(opened.data);
        }
        bindings.check_ranges(&buffers)?;
        arguments::check_offsets(self, &buffers)?;
        let shapes = tensors::shapes(self, kernel, &buffers, &mut bindings.views)?;
        let shapes = shapes.map(|shapes| (bindings.addresses[buffers.len()], shapes));
        for ((buffer, array), spec) in buffers.iter_mut().zip(arrays).zip(&self.buffers) {
            let filled = array.map_or(Ok(()), |array| buffer.contents.fill(&array));
            filled.map_err(|error| spec.initial.origin.locate(error))?;
        }
        let inputs = self.inputs().filter_map(|path| path.canonicalize().ok()).collect();
        Ok(Loaded {
            groups,
            base: self.base_group,
            buffers,
            warnings,
            push,
            views: bindings.views,
            shapes,
            inputs,
        })
    }

    /// An engine points at the kernel when a dispatch does not suit it. This points at the job.
    pub fn explain(&self, kernel: &Reflection, error: Error) -> Error {
        let (ErrorKind::Usage, Some(declared)) = (error.kind(), error.place()) else {
            return error;
        };
        let moved = |origin: Option<&Origin>| match origin.map(Origin::place).or(self.place()) {
            Some(place) => Error::usage(error.message())
                .at(place)
                .with_note(format!("the kernel's declaration is at {declared}")),
            None => error.clone(),
        };
        if kernel.push_place.as_ref() == Some(declared) {
            let error = moved(self.push.last().map(|push| &push.origin))
                .with_note(format!("it has {}", push::describe(kernel)));
            let remedy = "add push = [{ TYPE = VALUE }, ...] to a job file, or pass --push VALUES, in order or each as NAME=VALUE";
            return if self.push.is_empty() { error.with_help(remedy) } else { error };
        }
        let Some(variable) =
            kernel.variables.iter().find(|each| each.place.as_ref() == Some(declared))
        else {
            return error;
        };
        let slots = self.slots().filter(|slot| slot.value.descriptor == variable.descriptor);
        match slots.max_by_key(|slot| slot.value.element) {
            Some(slot) => moved(Some(&slot.origin)),
            None => self.explain_unbound(kernel, variable.descriptor, moved(None)),
        }
    }

    /// Names the other bindings that are missing too, so that they take one try and not many.
    fn explain_unbound(&self, kernel: &Reflection, first: Descriptor, mut error: Error) -> Error {
        const MOST: usize = 16;
        let mut named: HashSet<_> = self.slots().map(|slot| slot.value.descriptor).collect();
        named.insert(first);
        let others =
            kernel.variables.iter().filter(|each| each.is_used && named.insert(each.descriptor));
        for other in others.take(MOST) {
            let name = other.names.first().map(|name| format!(" (`{name}`)")).unwrap_or_default();
            error = error.with_note(format!("{}{name} has none either", other.descriptor));
        }
        let Descriptor { set, binding } = first;
        let which = if set == 0 { binding.to_string() } else { format!("{set}:{binding}") };
        error.with_help(format!(
            "add a [[buffer]] to a job file, or pass --buffer {which}=FILE.npy or --zeros {which}=COUNT"
        ))
    }

    /// Vulkan ignores a buffer or constant that the kernel lacks, but it is most often a slip.
    pub fn unused_facts(&self, kernel: &Reflection) -> Vec<String> {
        const MOST: usize = 8;
        let slots =
            self.slots().filter(|slot| kernel.variables_at(slot.value.descriptor).next().is_none());
        let constants = self.spec.iter().map(|(key, _)| key).filter(|key| {
            key.value.parse().is_ok_and(|id: u32| kernel.constants.iter().all(|each| each.id != id))
        });
        let slots = slots.map(|slot| (&slot.origin, slot.value.descriptor.to_string()));
        let constants =
            constants.map(|key| (&key.origin, format!("specialization constant {}", key.value)));
        let warn =
            |(origin, what): (&Origin, _)| origin.warning(format!("the kernel has no {what}"));
        slots.chain(constants).take(MOST).map(warn).collect()
    }

    /// Where to point when something is absent.
    pub fn place(&self) -> Option<Place> {
        self.file.as_ref().map(|file| Place::file(file.display()))
    }
}

pub(crate) fn no_workgroups(groups: [u32; 3]) -> String {
    format!("{groups:?} workgroups are none, so the kernel does not run")
}

impl Loaded {
    pub fn dispatch(&mut self) -> Result<Dispatch<'_>> {
        let own =
            self.buffers.iter_mut().map(|buffer| (buffer.address, &mut buffer.contents.bytes));
        let shapes = self.shapes.iter_mut().map(|(address, bytes)| (*address, bytes));
        let buffers = own.chain(shapes).map(|(address, bytes)| Ok((address, Memory::new(bytes)?)));
        Ok(Dispatch {
            groups: self.groups,
            base: self.base,
            push: self.push.clone(),
            buffers: buffers.collect::<Result<_>>()?,
            views: self.views.clone(),
        })
    }
}

impl LoadedBuffer {
    /// Compares the buffer as it is now with what is expected of it, if anything is.
    pub fn compare(&self) -> Result<Option<Comparison>> {
        self.compare_each(|_| {})
    }

    /// As [`Self::compare`], and shows `visit` each element that is not just what was expected.
    pub fn compare_each(&self, visit: impl FnMut(Miss)) -> Result<Option<Comparison>> {
        self.expected.as_ref().map(|expected| expected.compare(&self.contents, visit)).transpose()
    }

    /// The shape in which it is compared, if anything is expected of it.
    pub fn expected_shape(&self) -> Option<&[u64]> {
        Some(self.expected.as_ref()?.shape(&self.contents))
    }
}

impl std::fmt::Display for LoadedBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.name.as_ref().or(self.variable.as_ref()), self.slot) {
            (Some(name), Some(slot)) => write!(f, "{name} ({slot})"),
            (Some(name), None) => f.write_str(name),
            (None, Some(slot)) => slot.fmt(f),
            (None, None) => write!(f, "address {:#x}", self.address.bits()),
        }
    }
}
