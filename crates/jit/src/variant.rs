//! What one compilation of a kernel takes for granted about its dispatches.
//!
//! Sizes and strides mostly arrive as push constants, and knowing them turns divisions into
//! shifts and gathers into plain loads. So the first variant assumes every small integer among
//! them. One that then changes, such as a token's position, is left out of all later variants.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirula_ir::{
    Descriptor, Kind, Layouts, Op, Operation, Placed, Program, Scalar, Value, replace_operations,
};
use spirula_runtime::{Bound, Dispatch, Interface, Memory};
use spirula_spirv::StorageClass;

/// Vulkan's least limit, under which global ids are sure not to look negative.
const USUAL_GROUPS: u32 = 65535;
/// Until there are this many variants, a divisor is assumed even if it has changed.
const VARIANTS_FOR_DIVISORS: usize = 4;
/// Past this many, one value after another keeps changing, and the next variant has to serve them all.
const VARIANTS_FOR_VALUES: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumptions {
    /// In the order of the fields.
    pub push: SmallVec<[(Field, u64); 32]>,
    /// For each binding of the interface.
    pub descriptor_counts: SmallVec<[u32; 16]>,
    /// Whether no two bindings share bytes, unless they are of one descriptor.
    pub disjoint_bindings: bool,
    /// In any one dimension, with those before the base.
    pub most_groups: u32,
}

/// An integer in the push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    offset: usize,
    bytes: usize,
}

/// The loads that a variant can replace with constants.
#[derive(Default)]
pub struct PushLoads {
    /// By the pointer that is loaded.
    fields: FxHashMap<Value, Field>,
    distinct: BTreeSet<Field>,
    divisors: BTreeSet<Field>,
}

impl Field {
    fn read(self, push: &[u8]) -> u64 {
        push[self.offset..][..self.bytes]
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

impl Assumptions {
    /// All that can be assumed of this dispatch.
    pub fn of(
        dispatch: &Dispatch,
        bound: &Bound,
        interface: &Interface,
        loads: &PushLoads,
    ) -> Self {
        let bindings = interface.bindings.iter().zip(&bound.bindings);
        let memories =
            bindings.flat_map(|(binding, all)| all.iter().map(|&it| (binding.descriptor, it)));
        Self {
            push: loads.distinct.iter().map(|&field| (field, field.read(&dispatch.push))).collect(),
            descriptor_counts: bound
                .bindings
                .iter()
                .map(|elements| elements.len() as u32)
                .collect(),
            disjoint_bindings: are_disjoint(memories),
            most_groups: if dispatch.end().iter().all(|&end| end <= USUAL_GROUPS.into()) {
                USUAL_GROUPS
            } else {
                u32::MAX
            },
        }
    }

    pub fn without_push(&self) -> Self {
        Self { push: SmallVec::new(), ..self.clone() }
    }

    fn value_of(&self, field: Field) -> Option<u64> {
        Some(self.push[self.push.binary_search_by_key(&field, |it| it.0).ok()?].1)
    }

    /// Whether code compiled under these assumptions is right where `facts` hold.
    pub fn follow_from(&self, facts: &Self) -> bool {
        self.push.iter().all(|&(field, bits)| facts.value_of(field) == Some(bits))
            && self.descriptor_counts == facts.descriptor_counts
            && self.disjoint_bindings <= facts.disjoint_bindings
            && self.most_groups >= facts.most_groups
    }

    /// Drops what has been seen to change since the `earlier` variants, so that there are few.
    pub fn generalize(mut self, earlier: &[&Self], loads: &PushLoads) -> Self {
        if earlier.len() >= VARIANTS_FOR_VALUES {
            return self.without_push();
        }
        self.push.retain(|(field, bits)| {
            let is_worth_a_variant =
                loads.divisors.contains(field) && earlier.len() < VARIANTS_FOR_DIVISORS;
            is_worth_a_variant
                || earlier.iter().all(|variant| variant.value_of(*field) == Some(*bits))
        });
        self
    }

    /// Writes the assumed push constants into a flattened program.
    pub fn apply(&self, program: &mut Program, loads: &PushLoads) {
        let module = &mut program.module;
        replace_operations(
            &mut module.context,
            &mut module.functions[program.entry],
            |builder, operation, ty| {
                let pointer = operation.arguments.first().filter(|_| operation.op == Op::Load)?;
                Some(smallvec![builder.constant(ty?, self.value_of(*loads.fields.get(pointer)?)?)])
            },
        );
    }
}

/// Whether no two memories of different descriptors share a byte.
///
/// In order of address, each is compared only with the earlier one that reaches furthest. Any other
/// that it meets overlaps that one too.
fn are_disjoint<'a>(memories: impl Iterator<Item = (Descriptor, Memory<'a>)>) -> bool {
    let end = |memory: Memory| memory.as_ptr().addr() + memory.size() as usize;
    let mut sorted: SmallVec<[_; 16]> = memories.collect();
    sorted.sort_unstable_by_key(|&(_, memory)| (memory.as_ptr(), memory.size()));
    let Some(mut furthest) = sorted.first().copied() else { return true };
    for (descriptor, memory) in sorted {
        if descriptor != furthest.0 && memory.overlaps(furthest.1) {
            return false;
        }
        if end(memory) > end(furthest.1) {
            furthest = (descriptor, memory);
        }
    }
    true
}

impl fmt::Display for Assumptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "for {} buffers",
            if self.disjoint_bindings { "separate" } else { "overlapping" }
        )?;
        self.push
            .iter()
            .try_for_each(|(field, bits)| write!(f, ", push[{}] = {bits}", field.offset))
    }
}

impl PushLoads {
    pub fn of(program: &Program) -> Self {
        let (context, function) =
            (&program.module.context, &program.module.functions[program.entry]);
        let layouts = Layouts::new(&context.types);
        let mut this = Self::default();
        let (mut definitions, mut divisors) = (FxHashMap::default(), Vec::new());
        function.body.walk(&mut |instruction| {
            let (Kind::Operation(operation), &[result]) =
                (&instruction.kind, &instruction.results[..])
            else {
                return;
            };
            let result = Value::Local(result);
            match (operation.op, &operation.arguments[..]) {
                (Op::AccessChain, [Value::Global(global), indices @ ..]) => {
                    let (class, block) = context.contents(*global);
                    let field = (class == StorageClass::PushConstant)
                        .then(|| field_at(program, &layouts, block.into(), indices));
                    return this.fields.extend(field.flatten().map(|field| (result, field)));
                }
                (op, &[_, divisor]) if op.divides() => divisors.push(divisor),
                _ => {}
            }
            definitions.insert(result, operation);
        });
        // Goes back from each divisor to the loads that it is made of, through each operation once.
        while let Some(value) = divisors.pop() {
            match definitions.remove(&value) {
                Some(Operation { op: Op::Load, arguments, .. }) => {
                    this.divisors.extend(this.fields.get(&arguments[0]));
                }
                Some(other) => divisors.extend(&other.arguments),
                None => {}
            }
        }
        this.distinct = this.fields.values().copied().collect();
        this
    }
}

/// Wider integers are mostly addresses, and floats decide no address, so neither is worth assuming.
fn field_at(
    program: &Program,
    layouts: &Layouts,
    block: Placed,
    indices: &[Value],
) -> Option<Field> {
    let context = &program.module.context;
    let (offset, leaf) = indices.iter().try_fold((0, block), |(offset, whole), index| {
        let index = index
            .bits(context)
            .filter(|&index| Some(index) < context.types.part_count(whole.ty).map(u64::from))?;
        let (within, part) = layouts.part(whole, index as u32);
        Some((offset + within as usize, part))
    })?;
    let scalar =
        context.types.scalar(leaf.ty).filter(|scalar| matches!(scalar, Scalar::Int(..=32)))?;
    Some(Field { offset, bytes: scalar.bytes() as usize })
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn descriptors_are_disjoint_unless_some_pair_of_them_overlaps() {
        let (mut bytes, mut dice) = ([0; 24], SmallRng::seed_from_u64(0));
        let whole = Memory::new(&mut bytes).unwrap();
        for _ in 0..10_000 {
            let all = [(); 4].map(|()| {
                let (binding, start) = (dice.random_range(0..3), dice.random_range(0..16));
                let part = whole.slice(start..start + dice.random_range(0..8)).unwrap();
                (Descriptor { set: 0, binding }, part)
            });
            let overlap = all.iter().any(|a| all.iter().any(|b| a.0 != b.0 && a.1.overlaps(b.1)));
            assert_eq!(are_disjoint(all.into_iter()), !overlap, "{all:?}");
        }
    }
}
