//! Which globals an entry point uses, and which memory it may write.
//!
//! Pointers are followed through access chains. One that goes anywhere but into a read, such as into
//! a call or a selection, counts as written.

use std::collections::{HashMap, HashSet};

use spirula_ir::op::Effects;
use spirula_ir::{Function, FunctionId, GlobalId, Instruction, Kind, Module, Op, Value};
use spirula_spirv::StorageClass;

#[derive(Debug, Default)]
pub struct Usage {
    pub used: HashSet<GlobalId>,
    pub written: HashSet<GlobalId>,
    /// Whether anything is written through a device address.
    pub writes_addresses: bool,
}

impl Usage {
    pub fn of(module: &Module, entries: impl Iterator<Item = FunctionId>) -> Self {
        let mut usage = Self::default();
        let (mut pending, mut seen): (Vec<_>, _) = (entries.collect(), HashSet::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                usage.add(module, &module.functions[id], &mut pending);
            }
        }
        usage
    }

    fn add(&mut self, module: &Module, function: &Function, callees: &mut Vec<FunctionId>) {
        let context = &module.context;
        let mut chains = HashMap::new();
        let root = |chains: &HashMap<Value, GlobalId>, value| match value {
            Value::Global(global) => Some(global),
            _ => chains.get(&value).copied(),
        };
        let is_address = |value| {
            let pointee = context.types.pointee(function.locals.type_of(context, value));
            matches!(pointee, Some((StorageClass::PhysicalStorageBuffer, _)))
        };
        // For each global, the uses that are not known to be harmless.
        let mut doubtful = HashMap::<GlobalId, i64>::new();
        function.body.walk(&mut |Instruction { kind, results, .. }| match kind {
            Kind::Call { function, .. } => callees.push(*function),
            Kind::Opaque(_) => self.writes_addresses |= kind.operands().any(is_address),
            Kind::Operation(operation) => {
                let Some(&pointer) = operation.arguments.first() else { return };
                let (op, global) = (operation.op, root(&chains, pointer));
                let is_chain = matches!(op, Op::AccessChain | Op::PtrAccessChain);
                let only_reads = matches!(op, Op::Load | Op::AtomicLoad | Op::ArrayLength);
                if is_chain || only_reads {
                    global.into_iter().for_each(|global| *doubtful.entry(global).or_default() -= 1);
                } else if matches!(op.row().effects, Effects::Writes | Effects::Synchronizes) {
                    self.writes_addresses |= op != Op::Variable && is_address(pointer);
                }
                if let (true, Some(global), &[result]) = (is_chain, global, results.as_slice()) {
                    chains.insert(Value::Local(result), global);
                }
            }
            _ => {}
        });
        function.body.for_each_use(&mut |value| {
            root(&chains, value)
                .into_iter()
                .for_each(|global| *doubtful.entry(global).or_default() += 1);
        });
        self.used.extend(doubtful.keys());
        self.written
            .extend(doubtful.iter().filter(|(_, uses)| **uses > 0).map(|(global, _)| global));
    }
}
