//! Which globals an entry point uses, and which of them it may read or write.
//!
//! Each access marks the pointer or handle that it goes through, and marks flow back to the globals
//! that those come from: exactly through access chains, selections and calls, and by type alone
//! through memory, composites and exits. Code behind a constant condition is no access.

use std::ops::BitOrAssign;

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{Opcode, StorageClass};

use crate::op::Effects;
use crate::{
    Context, Function, FunctionId, GlobalId, Instruction, Kind, Local, Module, Op, OpaqueOperand,
    Region, Type, TypeId, Value,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
}

#[derive(Debug, Default)]
pub struct Usage {
    /// What Vulkan calls static use: these must be bound, even if nothing accesses them.
    pub used: FxHashSet<GlobalId>,
    marks: FxHashMap<Holder, Access>,
}

/// Something that leads to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Holder {
    Global(GlobalId),
    Local(FunctionId, Local),
    /// Any pointer or handle of this type that is not followed exactly.
    Any(TypeId),
    /// Any device address.
    Address,
}

impl Usage {
    pub fn of(module: &Module, entries: impl IntoIterator<Item = FunctionId>) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut flow = Flow { module, sources: FxHashMap::default(), accesses: Vec::new() };
        let (mut pending, mut seen) = (entries.clone(), FxHashSet::default());
        while let Some(function) = pending.pop() {
            if seen.insert(function) {
                flow.function(function, &mut pending);
            }
        }
        let mut usage = Self::default();
        while let Some((holder, access)) = flow.accesses.pop() {
            let mark = usage.marks.entry(holder).or_default();
            let before = *mark;
            *mark |= access;
            let sources = flow.sources.get(&holder).filter(|_| *mark != before);
            flow.accesses.extend(sources.into_iter().flatten().map(|&source| (source, access)));
        }
        for function in module.callees_first(entries).unwrap_or_default() {
            module.functions[function].body.for_each_use(&mut |value| {
                if let Value::Global(global) = value {
                    usage.used.insert(global);
                }
            });
        }
        usage
    }

    pub fn of_global(&self, global: GlobalId) -> Access {
        self.marks.get(&Holder::Global(global)).copied().unwrap_or_default()
    }

    /// What is done through device addresses.
    pub fn of_addresses(&self) -> Access {
        self.marks.get(&Holder::Address).copied().unwrap_or_default()
    }
}

struct Flow<'a> {
    module: &'a Module,
    /// What each holder may have come from.
    sources: FxHashMap<Holder, Vec<Holder>>,
    accesses: Vec<(Holder, Access)>,
}

impl Flow<'_> {
    fn function(&mut self, id: FunctionId, callees: &mut Vec<FunctionId>) {
        let context = &self.module.context;
        let mut regions = vec![&self.module.functions[id].body];
        while let Some(region) = regions.pop() {
            for instruction in &region.instructions {
                self.instruction(id, instruction, callees);
                regions.extend(live_regions(context, &instruction.kind));
            }
            region.exit.operands().iter().for_each(|&value| self.release(id, value));
        }
    }

    fn instruction(&mut self, id: FunctionId, from: &Instruction, callees: &mut Vec<FunctionId>) {
        let operands: Vec<_> = from.kind.operands().collect();
        let holders: Vec<_> = operands.iter().filter_map(|&it| self.holder(id, it)).collect();
        let mut results = from.results.clone();
        let result = results.first().and_then(|&result| self.holder(id, Value::Local(result)));
        match (&from.kind, result) {
            (Kind::Call { function, .. }, _) => {
                callees.push(*function);
                let parameters = &self.module.functions[*function].parameters;
                for (&parameter, &argument) in parameters.iter().zip(&operands) {
                    self.link(Some(Holder::Local(*function, parameter)), self.holder(id, argument));
                }
            }
            (kind, Some(result)) if self.derives(id, kind) => {
                return holders
                    .into_iter()
                    .for_each(|source| self.link(Some(result), Some(source)));
            }
            (Kind::Operation(operation), _) => {
                let (op, effects) = (operation.op, operation.op.row().effects);
                let accesses: &[Access] = match (op, effects) {
                    (Op::Variable, _) => &[],
                    (Op::CopyMemory, _) => &[Access::WRITE, Access::READ],
                    (Op::AtomicLoad, _) | (_, Effects::Reads) => &[Access::READ],
                    (Op::AtomicStore, _) | (_, Effects::Writes) => &[Access::WRITE],
                    (Op::DebugPrintf, _) | (_, Effects::None | Effects::Tangled) => &[],
                    (_, Effects::Synchronizes) => &[Access::BOTH],
                };
                self.accesses.extend(holders.into_iter().zip(accesses.iter().copied()));
                let kept = match op {
                    Op::Store => &operands[1..],
                    Op::CompositeConstruct | Op::CompositeInsert | Op::Variable => &operands,
                    _ => &[],
                };
                kept.iter().for_each(|&value| self.release(id, value));
            }
            (Kind::Opaque(opaque), _) => {
                let access = Access::of_opcode(opaque.opcode);
                // What a store takes after its pointer is the value.
                let (accessed, kept) = match opaque.opcode {
                    Opcode::Store => (holders.len().min(1), &operands[1..]),
                    _ => (holders.len(), &[][..]),
                };
                self.accesses.extend(holders[..accessed].iter().map(|&holder| (holder, access)));
                kept.iter().for_each(|&value| self.release(id, value));
                callees.extend(opaque.callbacks());
            }
            (Kind::Loop { parameters, .. }, _) => {
                operands.iter().for_each(|&value| self.release(id, value));
                results.extend_from_slice(parameters);
            }
            _ => {}
        }
        for result in results.into_iter().map(Value::Local) {
            self.link(self.holder(id, result), Some(Holder::Any(self.type_of(id, result))));
        }
    }

    /// Whether the pointer or handle that an instruction gives leads where its operands do.
    fn derives(&self, id: FunctionId, kind: &Kind) -> bool {
        let types = &self.module.context.types;
        let class = |pointer| types.pointee(self.type_of(id, pointer)).map(|(class, _)| class);
        match kind {
            Kind::Operation(operation) => match operation.op {
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::Select => true,
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain => true,
                Op::PointerCast | Op::Mark => true,
                Op::Load => class(operation.arguments[0]) == Some(StorageClass::UniformConstant),
                _ => false,
            },
            Kind::Opaque(opaque) if opaque.opcode == Opcode::Load => {
                kind.operands().next().and_then(class) == Some(StorageClass::UniformConstant)
            }
            kind => matches!(kind, Kind::Opaque(_)),
        }
    }

    /// Lets `value` go where it is not followed exactly.
    fn release(&mut self, id: FunctionId, value: Value) {
        self.link(Some(Holder::Any(self.type_of(id, value))), self.holder(id, value));
    }

    fn link(&mut self, holder: Option<Holder>, source: Option<Holder>) {
        let is_followed = |holder: &Holder| *holder != Holder::Address;
        if let Some((holder, source)) = holder.filter(is_followed).zip(source) {
            self.sources.entry(holder).or_default().push(source);
        }
    }

    fn type_of(&self, id: FunctionId, value: Value) -> TypeId {
        let Function { locals, .. } = &self.module.functions[id];
        locals.type_of(&self.module.context, value)
    }

    fn holder(&self, id: FunctionId, value: Value) -> Option<Holder> {
        let class = match &self.module.context.types[self.type_of(id, value)] {
            Type::Pointer { class, .. } => *class,
            Type::Opaque(opaque) => match (opaque.opcode, &opaque.operands[..]) {
                (Opcode::TypeUntypedPointerKHR, &[OpaqueOperand::Literal(class)]) => {
                    StorageClass(class)
                }
                (opcode, _) if HANDLES.contains(&opcode) => StorageClass::UniformConstant,
                _ => return None,
            },
            _ => return None,
        };
        match value {
            _ if class == StorageClass::PhysicalStorageBuffer => Some(Holder::Address),
            Value::Global(global) => Some(Holder::Global(global)),
            Value::Local(local) => Some(Holder::Local(id, local)),
            Value::Constant(_) => None,
        }
    }
}

/// The types whose values stand for a descriptor.
const HANDLES: [Opcode; 5] = [
    Opcode::TypeImage,
    Opcode::TypeSampler,
    Opcode::TypeSampledImage,
    Opcode::TypeTensorARM,
    Opcode::TypeAccelerationStructureKHR,
];

/// The regions of a construct that can run.
fn live_regions<'a>(context: &Context, kind: &'a Kind) -> Vec<&'a Region> {
    match (kind, kind.operands().next().and_then(|first| first.bits(context))) {
        (Kind::If { then, otherwise, .. }, Some(bit)) => vec![[otherwise, then][bit as usize]],
        (Kind::Switch { cases, default, .. }, Some(bits)) => {
            let taken = cases.iter().find(|case| case.values.contains(&bits));
            vec![taken.map_or(default, |case| &case.body)]
        }
        _ => kind.regions().collect(),
    }
}

impl Access {
    const NONE: Self = Self { reads: false, writes: false };
    const READ: Self = Self { reads: true, writes: false };
    const WRITE: Self = Self { reads: false, writes: true };
    const BOTH: Self = Self { reads: true, writes: true };

    /// The grammar does not say what an instruction does to memory, but its name does.
    fn of_opcode(opcode: Opcode) -> Self {
        let name = opcode.name().unwrap_or_default();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if has(&["ImageQuery", "TensorQuery", "ArrayLength", "PtrEqual", "PtrNotEqual"]) {
            Self::NONE
        } else if has(&["Store", "Write"]) {
            Self::WRITE
        } else if has(&["Load", "Read", "Fetch", "Sample", "Gather", "MatrixMul", "Ray"]) {
            Self::READ
        } else {
            Self::BOTH
        }
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}
