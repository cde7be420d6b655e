//! The state of a command buffer while it is recorded.

use std::sync::Arc;

use spirula_base::{Error, Result};

use crate::command::{Action, Command, Dispatch, Groups, Work};
use crate::descriptors::{BoundSet, Set, SetLayout};
use crate::pipeline::Pipeline;

#[derive(Default)]
pub struct Recorder {
    pub commands: Vec<Arc<Command>>,
    pub pipeline: Option<Arc<Pipeline>>,
    pub labels: Vec<Arc<str>>,
    sets: Vec<Option<BoundSet>>,
    push: Vec<u8>,
}

impl Recorder {
    pub fn add(&mut self, name: &'static str, action: Action) {
        self.commands.push(Arc::new(Command { name, label: self.labels.last().cloned(), action }));
    }

    pub fn bind_set(&mut self, number: usize, set: Arc<Set>, dynamic_offsets: Vec<u32>) {
        self.sets.resize(self.sets.len().max(number + 1), None);
        self.sets[number] = Some(BoundSet { set, dynamic_offsets });
    }

    /// Binds a new set to push descriptors into. It has those that were pushed before.
    pub fn pushed_set(&mut self, number: usize, layout: &Arc<SetLayout>) -> Arc<Set> {
        let earlier =
            self.sets.get(number).and_then(Option::as_ref).filter(|it| it.set.layout == *layout);
        let set = Arc::new(earlier.map_or_else(|| Set::new(layout.clone(), 0), |it| it.set.copy()));
        self.bind_set(number, set.clone(), Vec::new());
        set
    }

    pub fn push_constants(&mut self, offset: usize, bytes: &[u8]) {
        self.push.resize(self.push.len().max(offset + bytes.len()), 0);
        self.push[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn dispatch(&mut self, name: &'static str, base: [u32; 3], groups: Groups) -> Result<()> {
        let unbound = || Error::usage(format!("{name} is recorded with no pipeline bound"));
        let pipeline = self.pipeline.clone().ok_or_else(unbound)?;
        let dispatch =
            Dispatch { pipeline, sets: self.sets.clone(), push: self.push.clone(), base, groups };
        self.add(name, Action::Work(Work::Dispatch(dispatch)));
        Ok(())
    }
}
