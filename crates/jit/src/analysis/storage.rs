//! The memories that a kernel can name, and which of them may overlap.

use std::ops::{BitOr, BitOrAssign};

use rustc_hash::FxHashMap;
use spirula_base::{Index, IndexVec, index_type};
use spirula_ir::{
    ConstantId, ConstantKind, Context, Kind, Layouts, Op, Placed, Program, Type, Value,
};
use spirula_runtime::Interface;
use spirula_spirv::StorageClass;

use crate::variant::Assumptions;

index_type! { pub struct StorageId; }

/// Every variable starts on a cache line of the worker's scratch memory.
pub const LINE_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// An entry of the dispatch's table of memories.
    Buffer {
        number: u32,
    },
    /// As many consecutive entries as the array has descriptors.
    Descriptors {
        number: u32,
        count: u32,
    },
    Push {
        size: u64,
    },
    /// At `start` of the scratch memory. It has an entry too, for variable pointers.
    Shared {
        number: u32,
        start: u64,
        size: u64,
    },
    /// Constants in the scratch memory, which are put there before the code runs.
    Table {
        start: u64,
        size: u64,
    },
    /// Each batch has `size * lanes` bytes, in which each scalar is followed by those of the other lanes.
    Private {
        start: u64,
        size: u64,
    },
}

/// A set of groups of memories. Two accesses may overlap only if their sets do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Aliases(u64);

impl Aliases {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const BUFFERS: Self = Self(0xFF_FFFF);
    pub const SHARED: Self = Self(0xF_FFFF << 24);
    const PRIVATE: Self = Self(0xF_FFFF << 44);

    /// One group of this set. If there are more memories than groups, some share.
    fn pick(self, key: u32) -> Self {
        Self(1 << (self.0.trailing_zeros() + key % self.0.count_ones()))
    }

    pub fn overlap(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Aliases {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Aliases {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Default)]
pub struct Storages {
    pub all: IndexVec<StorageId, (Storage, Aliases)>,
    /// By the pointer to the whole variable.
    pub of_variable: FxHashMap<Value, StorageId>,
    /// The size of the table of memories: an empty one, the descriptors, then the shared variables.
    pub table_size: u32,
    /// Shared variables take the start of the scratch memory.
    pub shared_bytes: u64,
    /// The offset and the bytes of each table. They come next.
    pub tables: Vec<(u64, Vec<u8>)>,
    /// Private variables follow, up to here.
    pub scratch_bytes: u64,
}

impl Storages {
    pub fn new(
        program: &Program,
        interface: &Interface,
        assumed: &Assumptions,
        layouts: &Layouts,
        lanes: u64,
        batches: u64,
    ) -> Self {
        let mut this = Self { table_size: 1, ..Self::default() };
        this.add_buffers(program, interface, assumed);
        this.add_globals(program, layouts);
        this.scratch_bytes = this.shared_bytes;
        let function = &program.module.functions[program.entry];
        function
            .body
            .for_each_use(&mut |value| this.add_table(&program.module.context, layouts, value));
        function.body.walk(&mut |instruction| {
            if matches!(&instruction.kind, Kind::Operation(operation) if operation.op == Op::Variable) {
                let variable = instruction.results[0];
                let pointee = program.module.context.types.pointee(function.locals.types[variable]);
                let size = layouts.size(pointee.expect("a variable is a pointer").1);
                let storage = Storage::Private { start: this.scratch_bytes, size };
                this.add(Value::Local(variable), storage, Aliases::PRIVATE.pick(this.all.len() as u32));
                this.scratch_bytes += batches * (size * lanes).next_multiple_of(LINE_BYTES);
            }
        });
        this
    }

    fn add_buffers(&mut self, program: &Program, interface: &Interface, assumed: &Assumptions) {
        let context = &program.module.context;
        for (binding, &count) in interface.bindings.iter().zip(&assumed.descriptor_counts) {
            let number = self.table_size;
            self.table_size += count;
            let storage = match context.types[context.contents(binding.global).1] {
                Type::Array { .. } => Storage::Descriptors { number, count },
                _ => Storage::Buffer { number },
            };
            let twin =
                interface.bindings.iter().position(|other| other.descriptor == binding.descriptor);
            let aliases = match twin {
                Some(first) if assumed.disjoint_bindings => Aliases::BUFFERS.pick(first as u32),
                _ => Aliases::BUFFERS,
            };
            self.add(Value::Global(binding.global), storage, aliases);
        }
    }

    fn add_globals(&mut self, program: &Program, layouts: &Layouts) {
        let context = &program.module.context;
        let globals = || {
            context.globals.ids().map(|global| (Value::Global(global), context.contents(global)))
        };
        let blocks = globals()
            .filter(|&(_, (class, ty))| class == StorageClass::Workgroup && context.is_block(ty));
        self.shared_bytes = blocks
            .map(|(_, (_, ty))| layouts.size(ty))
            .max()
            .unwrap_or(0)
            .next_multiple_of(LINE_BYTES);
        for (global, (class, ty)) in globals() {
            let (size, number) = (layouts.size(ty), self.table_size);
            match class {
                StorageClass::PushConstant => {
                    self.add(global, Storage::Push { size }, Aliases::NONE)
                }
                // Blocks in workgroup memory are all views of the same bytes.
                StorageClass::Workgroup if context.is_block(ty) => {
                    self.add(global, Storage::Shared { number, start: 0, size }, Aliases::SHARED);
                }
                StorageClass::Workgroup => {
                    let storage = Storage::Shared { number, start: self.shared_bytes, size };
                    self.add(global, storage, Aliases::SHARED.pick(number));
                    self.shared_bytes += size.next_multiple_of(LINE_BYTES);
                }
                _ => {}
            }
            self.table_size += u32::from(class == StorageClass::Workgroup);
        }
    }

    fn add_table(&mut self, context: &Context, layouts: &Layouts, pointer: Value) {
        if let Value::Global(global) = pointer
            && let (StorageClass::Private, ty) = context.contents(global)
            && let Some(constant) = context.globals[global].initializer
            && !self.of_variable.contains_key(&pointer)
        {
            let (start, size) = (self.scratch_bytes, layouts.size(ty));
            let mut bytes = vec![0; size as usize];
            write_constant(context, layouts, constant, ty.into(), &mut bytes);
            self.tables.push((start, bytes));
            self.scratch_bytes += size.next_multiple_of(LINE_BYTES);
            self.add(pointer, Storage::Table { start, size }, Aliases::NONE);
        }
    }

    fn add(&mut self, variable: Value, storage: Storage, aliases: Aliases) {
        self.of_variable.insert(variable, StorageId::new(self.all.len()));
        self.all.push((storage, aliases));
    }
}

fn write_constant(
    context: &Context,
    layouts: &Layouts,
    constant: ConstantId,
    placed: Placed,
    bytes: &mut [u8],
) {
    let parts: Vec<ConstantId> = match &context.constants[constant].kind {
        ConstantKind::Scalar(bits) => {
            let size = layouts.size(placed) as usize;
            return bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        ConstantKind::Composite(parts) => parts.clone(),
        &ConstantKind::Splat(part) => {
            vec![part; context.types.part_count(placed.ty).unwrap_or(0) as usize]
        }
        _ => return,
    };
    for (index, part) in (0..).zip(parts) {
        let (offset, placed) = layouts.part(placed, index);
        write_constant(context, layouts, part, placed, &mut bytes[offset as usize..]);
    }
}

impl Storage {
    /// The size, unless the dispatch decides it.
    pub fn size(self) -> Option<u64> {
        match self {
            Self::Buffer { .. } | Self::Descriptors { .. } => None,
            Self::Push { size }
            | Self::Shared { size, .. }
            | Self::Table { size, .. }
            | Self::Private { size, .. } => Some(size),
        }
    }
}
