//! Resolves a job's names, descriptors and addresses.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use spirula_base::{Error, Result};
use spirula_ir::Descriptor;
use spirula_runtime::{Address, View};

use crate::{Given, Job, LoadedBuffer, Slot, unknown};

pub struct Bindings<'a> {
    job: &'a Job,
    names: BTreeMap<&'a str, usize>,
    /// The job's own views in order, and then one for each buffer that is bound whole.
    pub views: Vec<View>,
    /// For each buffer, and then for the shapes if there are tensors.
    pub addresses: Vec<Address>,
    /// For each buffer, those that it is bound to.
    pub descriptors: Vec<Vec<Descriptor>>,
}

impl<'a> Bindings<'a> {
    pub fn of(job: &'a Job) -> Result<Self> {
        let buffers = || job.buffers.iter().enumerate();
        let names = job.buffers.iter().filter_map(|buffer| buffer.name.as_ref());
        check_unique(names, |name| format!("the name `{name}` is used twice"))?;
        check_unique(job.slots(), |slot| format!("{slot} is bound twice"))?;
        let mut this = Self {
            job,
            names: buffers().filter_map(|(index, buffer)| Some((buffer.name()?, index))).collect(),
            views: Vec::new(),
            addresses: addresses(job)?,
            descriptors: vec![Vec::new(); job.buffers.len()],
        };
        for view in &job.views {
            let Given { value: name, origin } = &view.buffer;
            let buffer = this.named(name).map_err(|error| origin.locate(error))?;
            let [offset, range] =
                [&view.offset, &view.range].map(|given| Some(given.as_ref()?.value));
            this.bind(view.slot.value, buffer, offset.unwrap_or(0), range);
        }
        for (index, buffer) in buffers() {
            buffer.slot.iter().for_each(|slot| this.bind(slot.value, index, 0, None));
        }
        Ok(this)
    }

    fn bind(&mut self, slot: Slot, buffer: usize, offset: u64, range: Option<u64>) {
        let Slot { descriptor, element } = slot;
        self.views.push(View { descriptor, element, buffer, offset, range });
        self.descriptors[buffer].push(descriptor);
    }

    pub fn named(&self, name: &str) -> Result<usize> {
        self.names.get(name).copied().ok_or_else(|| unknown("buffer name", name, self.names.keys()))
    }

    pub fn check_ranges(&self, buffers: &[LoadedBuffer]) -> Result<()> {
        for (spec, view) in self.job.views.iter().zip(&self.views) {
            let size = buffers[view.buffer].contents.bytes.len() as u64;
            for (given, start) in [(&spec.offset, 0), (&spec.range, view.offset)] {
                if let Some(Given { value, origin }) = given
                    && let end = u128::from(start) + u128::from(*value)
                    && end > size.into()
                {
                    let name = &spec.buffer.value;
                    let message =
                        format!("this view reaches byte {end}, but `{name}` has {size} bytes");
                    return Err(origin.error(message));
                }
            }
        }
        Ok(())
    }
}

/// Those that the job pins, and for the rest the lowest that are free, in order.
fn addresses(job: &Job) -> Result<Vec<Address>> {
    let pinned = job.buffers.iter().filter_map(|buffer| buffer.address.as_ref());
    let pinned =
        check_unique(pinned, |address| format!("address {:#x} is used twice", address.bits()))?;
    let all = (1..).map_while(|allocation| Address::of_allocation(allocation).ok());
    let mut free = all.filter(|address| !pinned.contains_key(address));
    let too_many =
        || Error::unsupported("the job is past the limit of 65535 buffers").at(job.place());
    let shapes = job.buffers.iter().any(|buffer| buffer.is_tensor).then_some(&None);
    let wanted = job.buffers.iter().map(|buffer| &buffer.address).chain(shapes);
    let addresses = wanted.map(|address| match address {
        Some(pinned) => Ok(pinned.value),
        None => free.next().ok_or_else(too_many),
    });
    addresses.collect()
}

fn check_unique<'a, T: Eq + Hash>(
    facts: impl Iterator<Item = &'a Given<T>>,
    message: impl Fn(&T) -> String,
) -> Result<HashMap<&'a T, &'a Given<T>>> {
    let mut seen = HashMap::new();
    for fact in facts {
        if let Some(other) = seen.insert(&fact.value, fact) {
            let error = fact.origin.error(message(&fact.value));
            return Err(error.with_note(format!("the other is at {}", other.origin.place())));
        }
    }
    Ok(seen)
}
