//! A call's memory as an engine gets it: the arrays themselves, or where that will not do, copies.

use std::collections::BTreeMap;

use spirula_base::{Error, Result};
use spirula_ir::{Descriptor, Specialization};
use spirula_runtime::{Address, Buffer, Dispatch, Memory, View};

use super::{Call, Lent};
use crate::capture::copy_of;
use crate::load::tensors::{check_fit, shape_bytes};
use crate::reflect::BlockScalar;
use crate::{Dtype, Job, Reflection, Slot};

/// A call whose values have found their places in a kernel.
pub struct Arranged<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) kernel: &'a Reflection,
    pub(super) push: Vec<u8>,
    views: Vec<View>,
    /// One for each array.
    uses: Vec<Use>,
    /// By the region that each stands in for.
    copies: BTreeMap<usize, Buffer>,
    /// Uniform buffers and the shapes of tensors, which follow the regions.
    made: Vec<Buffer>,
    /// What is allowed but probably a mistake.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Use {
    is_output: bool,
    has_stores: bool,
    is_misaligned: bool,
}

impl<'a> Call<'a> {
    /// `job` has the call's [constants](Self::constants) and [arguments](Self::arguments).
    pub fn arrange(&'a self, job: &Job, kernel: &'a Reflection) -> Result<Arranged<'a>> {
        let (push, views, copies, made) = Default::default();
        let (uses, warnings) = (vec![Use::default(); self.arrays.len()], job.unused_facts(kernel));
        let mut arranged =
            Arranged { call: self, kernel, push, views, uses, copies, made, warnings };
        if self.groups.contains(&0) {
            arranged.warnings.push(crate::load::no_workgroups(self.groups));
        }
        match &kernel.signature {
            Some(signature) => arranged.pass(signature, &job.arguments)?,
            None => arranged.bind_values(&job.specialization(kernel)?)?,
        }
        Ok(arranged)
    }
}

impl Arranged<'_> {
    pub(super) fn bind(
        &mut self,
        slot: Slot,
        array: usize,
        choices: &Specialization,
    ) -> Result<()> {
        let (Slot { descriptor, element }, lent) = (slot, &self.call.arrays[array]);
        let variables = || self.kernel.variables_at(descriptor);
        if variables().next().is_none() {
            self.warnings.push(format!("the kernel has no {descriptor}"));
        }
        if variables().any(|variable| variable.tensor.is_some()) {
            variables()
                .try_for_each(|it| check_fit(it, lent.dtype, &lent.shape, choices, conversion))?;
            self.bind_bytes(
                Slot { descriptor: descriptor.shape(), element },
                &shape_bytes(&lent.shape),
            )?;
        }
        let (offset, range) = (lent.bytes.start, Some(lent.bytes.end - lent.bytes.start));
        self.views.push(View { descriptor, element, buffer: lent.region, offset, range });
        self.show(array, descriptor)
    }

    pub(super) fn bind_bytes(
        &mut self,
        Slot { descriptor, element }: Slot,
        bytes: &[u8],
    ) -> Result<()> {
        let buffer = self.call.regions.len() + self.made.len();
        self.views.push(View { descriptor, element, buffer, offset: 0, range: None });
        self.made.push(Buffer::copy_of(bytes)?);
        Ok(())
    }

    /// Lets the kernel see an array through a descriptor, if its type and its rights suit that.
    pub(super) fn show(&mut self, array: usize, descriptor: Descriptor) -> Result<()> {
        let (kernel, lent) = (self.kernel, &self.call.arrays[array]);
        let variables = || kernel.variables_at(descriptor);
        let place = || variables().find_map(|variable| variable.place.clone());
        let doubt = |dtype| match lent.is_boolean {
            true => {
                kernel.check_booleans(&[descriptor]).map_or(Ok(None), |it| Err(Error::usage(it)))
            }
            false => kernel.check_type(&[descriptor], dtype),
        };
        let seen = kernel.dtypes_at(&[descriptor]);
        self.judge(array, &seen, doubt).map_err(|error| error.at(place()))?;
        let uses = &mut self.uses[array];
        uses.is_output |= variables().any(|variable| variable.is_written);
        uses.has_stores |= variables().any(|variable| variable.has_stores);
        if uses.is_output && lent.is_read_only {
            return Err(read_only_output().at(place()));
        }
        Ok(())
    }

    pub(super) fn point_to(&mut self, array: usize, pointer: &BlockScalar) -> Result<()> {
        let kernel = self.kernel;
        self.judge(array, &pointer.pointee, |dtype| Ok(kernel.check_pointee(pointer, dtype)))
    }

    /// The kernel sees scalars of these types in an array. `doubt` says what is wrong with another.
    fn judge(
        &mut self,
        array: usize,
        seen: &[Dtype],
        doubt: impl Fn(Dtype) -> Result<Option<String>>,
    ) -> Result<()> {
        let widest = seen.iter().map(|dtype| dtype.size_of(1)).max().unwrap_or(1);
        let start = self.call.memory(array).as_ptr().addr() as u64;
        self.uses[array].is_misaligned |= !start.is_multiple_of(widest);
        let Lent { dtype, members, .. } = &self.call.arrays[array];
        // NumPy's default types have 64 bits, and they are seldom meant as bits.
        for &dtype in members.iter().filter(|member| member.bits() == 64).chain([dtype]) {
            let remedy = || {
                let mend = match seen {
                    &[only] if members.is_empty() => conversion(only),
                    _ => "use a structured array with the kernel's types".into(),
                };
                format!("{mend}, or pass its bits with .view(numpy.uint8)")
            };
            match (doubt(dtype).map_err(|error| error.with_help(remedy()))?, dtype.bits()) {
                (Some(doubt), 64) => return Err(Error::usage(doubt).with_help(remedy())),
                (Some(doubt), 8..) => {
                    self.warnings
                        .push(format!("{doubt}, so the kernel gets other values; {}", remedy()));
                }
                // Narrower elements are packed for the kernel, which has no other way to get them.
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the kernel may leave results in an array.
    pub fn writes(&self, array: usize) -> bool {
        (self.uses[array].is_output || self.kernel.writes_addresses)
            && !self.call.arrays[array].is_read_only
    }

    /// Copies each region that is misaligned, or read-only and at risk. Some engines write even
    /// the buffers that a kernel only reads, and `is_careful` says that this one does not.
    pub fn protect(&mut self, is_careful: bool) -> Result<()> {
        for (Lent { region, is_read_only, .. }, uses) in self.call.arrays.iter().zip(&self.uses) {
            let is_at_risk = !is_careful || uses.has_stores || self.kernel.writes_addresses;
            if (uses.is_misaligned || *is_read_only && is_at_risk)
                && !self.copies.contains_key(region)
            {
                self.copies.insert(*region, copy_of(self.call.regions[*region])?);
            }
        }
        Ok(())
    }

    pub fn dispatch(&mut self) -> Result<Dispatch<'_>> {
        let mut memories = self.call.regions.clone();
        for (&region, copy) in &mut self.copies {
            memories[region] = Memory::new(copy)?;
        }
        for made in &mut self.made {
            memories.push(Memory::new(made)?);
        }
        let buffers = (1..).zip(memories).map(|(at, it)| Ok((Address::of_allocation(at)?, it)));
        Ok(Dispatch {
            groups: self.call.groups,
            base: [0; 3],
            push: self.push.clone(),
            buffers: buffers.collect::<Result<_>>()?,
            views: self.views.clone(),
        })
    }

    /// Brings back the results that are in copies. It is an error if some are for a read-only array.
    pub fn finish(&self) -> Result<()> {
        let copied = self.call.arrays.iter().enumerate().filter_map(
            |(array, Lent { region, bytes, .. })| {
                Some((array, &self.copies.get(region)?[bytes.start as usize..bytes.end as usize]))
            },
        );
        for (array, copy) in copied.clone().filter(|&(array, _)| self.writes(array)) {
            self.call.memory(array).write(copy);
        }
        for (array, copy) in copied.filter(|&(array, _)| self.call.arrays[array].is_read_only) {
            let may_be_written = self.kernel.writes_addresses || self.uses[array].has_stores;
            if may_be_written && *copy_of(self.call.memory(array))? != *copy {
                return Err(read_only_output());
            }
        }
        Ok(())
    }
}

fn read_only_output() -> Error {
    Error::usage("the kernel writes an array that is read-only")
        .with_help("give it a NumPy array that can be written")
}

fn conversion(wanted: Dtype) -> String {
    match (wanted.numpy_name(), wanted.ml_dtypes_name()) {
        (Some(name), _) => format!("convert it with .astype(numpy.{name})"),
        (_, Some(name)) => format!("convert it with .astype(ml_dtypes.{name})"),
        _ => format!("encode its values as {wanted}"),
    }
}
