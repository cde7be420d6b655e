//! What the host has to know to run a kernel. `Serialize` gives the JSON, whose keys are a contract.

use std::collections::BTreeMap;

use serde::Serialize;
use spirula_base::{Error, Result};
use spirula_ir::{Descriptor, GlobalId, Module, Usage};
use spirula_runtime::Interface;
use spirula_spirv::StorageClass;

use crate::{SIMD_WIDTH, limits};

/// The entries in a kernel's table of buffers.
const BUFFER_INDICES: u32 = 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BindingMode {
    /// A `[[buffer(n)]]` for each buffer.
    #[default]
    Discrete,
    /// One for each descriptor set, with a struct of pointers.
    ArgumentBuffers,
}

#[derive(Debug, Serialize)]
pub struct Host {
    /// The name of the kernel function.
    pub entry: String,
    /// The oldest version of the language that will do.
    pub metal_version: &'static str,
    pub threadgroup_size: [u32; 3],
    /// In bytes. The kernel declares it itself.
    pub threadgroup_memory: u64,
    pub simd_width: u32,
    pub bindings: Vec<Binding>,
    pub push_constants: Option<Slot>,
    /// A `uint` with the bytes of each buffer whose length the kernel asks for.
    pub buffer_sizes: Option<Slot>,
    pub function_constants: Vec<FunctionConstant>,
    /// What is done through device addresses, whose buffers the host has to make resident.
    pub addresses: Access,
}

#[derive(Debug, Serialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub name: Option<String>,
    /// Its `[[buffer(n)]]`, or its `[[id(n)]]` in an argument buffer. An array takes `count` of them.
    pub index: u32,
    /// The `[[buffer(n)]]` of that argument buffer, and the offset of its address there.
    pub argument_buffer: Option<u32>,
    pub offset: Option<u32>,
    /// `None` for an array of any length, which is one buffer with the addresses of the others.
    pub count: Option<u32>,
    #[serde(flatten)]
    pub access: Access,
    /// Where its size goes among the `buffer_sizes`, if that is asked for.
    pub size_index: Option<u32>,
    /// The variables that are bound to it.
    #[serde(skip)]
    pub(crate) globals: Vec<GlobalId>,
    #[serde(skip)]
    pub(crate) is_array: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Access {
    pub read: bool,
    pub written: bool,
}

/// A few bytes for `setBytes`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Slot {
    pub index: u32,
    pub size: u64,
    #[serde(skip)]
    pub(crate) global: GlobalId,
}

#[derive(Debug, Serialize)]
pub struct FunctionConstant {
    pub index: u32,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
}

impl From<spirula_ir::Access> for Access {
    fn from(access: spirula_ir::Access) -> Self {
        Self { read: access.reads, written: access.writes }
    }
}

impl Host {
    /// Places the buffers that the entry point uses. The passes and the printer fill in the rest.
    pub(crate) fn of(module: &Module, mode: BindingMode) -> Result<Self> {
        let entry = &module.entry_points[0];
        let usage = Usage::of(module, [entry.function]);
        let sizes = entry
            .workgroup_size
            .ok_or_else(|| Error::invalid("the kernel has no workgroup size"))?;
        let mut host = Self {
            entry: entry.name.clone(),
            metal_version: "3.0",
            threadgroup_size: sizes.map(|size| size.fixed().unwrap_or(1)),
            threadgroup_memory: 0,
            simd_width: SIMD_WIDTH,
            bindings: bindings(module, &usage)?,
            push_constants: None,
            buffer_sizes: None,
            function_constants: Vec::new(),
            addresses: usage.of_addresses().into(),
        };
        match mode {
            BindingMode::Discrete => host.number_discretely(),
            BindingMode::ArgumentBuffers => host.number_by_set(),
        }
        let is_push =
            |&&global: &&GlobalId| module.context.contents(global).0 == StorageClass::PushConstant;
        host.push_constants = usage.used.iter().find(is_push).map(|&global| host.next_slot(global));
        Ok(host)
    }

    /// Those of set 0 keep their own numbers if there is room for that.
    fn number_discretely(&mut self) {
        for keeps_numbers in [true, false] {
            let mut next = 0;
            for binding in &mut self.bindings {
                let own = if keeps_numbers && binding.set == 0 { binding.binding } else { 0 };
                binding.index = own.max(next);
                next = binding.index.saturating_add(binding.count.unwrap_or(1));
            }
            // The push constants and the sizes may follow.
            if next <= BUFFER_INDICES - 2 {
                return;
            }
        }
    }

    fn number_by_set(&mut self) {
        for set in self.bindings.chunk_by_mut(|a, b| a.set == b.set) {
            let (mut next, mut addresses) = (0, 0);
            for binding in set {
                let count = binding.count.unwrap_or(1);
                binding.index = binding.binding.max(next);
                (binding.argument_buffer, binding.offset) =
                    (Some(binding.set), Some(8 * addresses));
                (next, addresses) = (binding.index.saturating_add(count), addresses + count);
            }
        }
    }

    /// The first `[[buffer(n)]]` past all that are taken.
    fn free_index(&self) -> u32 {
        let ends = self.bindings.iter().map(|it| match it.argument_buffer {
            Some(index) => index.saturating_add(1),
            None => it.index.saturating_add(it.count.unwrap_or(1)),
        });
        let slots = self.push_constants.iter().chain(&self.buffer_sizes);
        ends.chain(slots.map(|slot| slot.index.saturating_add(1))).max().unwrap_or(0)
    }

    pub(crate) fn next_slot(&self, global: GlobalId) -> Slot {
        Slot { index: self.free_index(), size: 0, global }
    }

    pub(crate) fn check_indices(&self) -> Result<()> {
        let needed = self.free_index();
        if needed <= BUFFER_INDICES {
            return Ok(());
        }
        let error = Error::unsupported(format!(
            "the kernel needs {needed} buffer indices, but Metal has {BUFFER_INDICES}"
        ));
        let is_discrete = self.bindings.iter().all(|it| it.argument_buffer.is_none());
        Err(if is_discrete { error.with_help("pass --argument-buffers") } else { error })
    }

    pub(crate) fn binding_of(&self, global: GlobalId) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.globals.contains(&global))
    }

    pub(crate) fn need_version(&mut self, version: &'static str) {
        self.metal_version = self.metal_version.max(version);
    }

    /// A warning for each limit of Apple's GPUs that the kernel passes.
    pub(crate) fn excesses(&self) -> impl Iterator<Item = String> {
        let push_bytes = self.push_constants.map_or(0, |it| it.size);
        let needs = [
            (self.threads(), "threads in a threadgroup", "Apple's GPUs have", 1024),
            (self.threadgroup_memory, "bytes of threadgroup memory", "Apple's GPUs have", 32 << 10),
            (push_bytes, "bytes of push constants", "`setBytes` takes", 4 << 10),
        ];
        needs.into_iter().filter(|&(needed, .., most)| needed > most).map(
            |(needed, what, who, most)| {
                format!("the kernel needs {needed} {what}, but {who} {most}")
            },
        )
    }

    pub(crate) fn threads(&self) -> u64 {
        self.threadgroup_size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
    }
}

/// In order, and not yet numbered.
fn bindings(module: &Module, usage: &Usage) -> Result<Vec<Binding>> {
    let (context, mut bindings) = (&module.context, BTreeMap::<Descriptor, Binding>::new());
    let mut buffers = 0;
    for variable in
        Interface::of(module)?.bindings.into_iter().filter(|it| usage.used.contains(&it.global))
    {
        buffers += u64::from(variable.count.unwrap_or(1));
        limits::BUFFERS.check(buffers).map_err(|error| error.at(variable.place))?;
        let Descriptor { set, binding } = variable.descriptor;
        let shared = bindings.entry(variable.descriptor).or_insert_with(|| Binding {
            set,
            binding,
            name: variable.name,
            index: 0,
            argument_buffer: None,
            offset: None,
            count: variable.count,
            access: Access::default(),
            size_index: None,
            globals: Vec::new(),
            is_array: false,
        });
        let access = usage.of_global(variable.global);
        shared.access.read |= access.reads;
        shared.access.written |= access.writes;
        shared.count = shared.count.zip(variable.count).map(|(a, b)| a.max(b));
        shared.is_array |= context.is_descriptor_array(context.contents(variable.global).1);
        shared.globals.push(variable.global);
    }
    Ok(bindings.into_values().collect())
}
