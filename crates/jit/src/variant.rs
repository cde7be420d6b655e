//! What one compilation of a kernel takes for granted about its dispatches.
//!
//! Sizes and strides mostly arrive as push constants, and knowing them turns divisions into
//! shifts and gathers into plain loads. So the first variant assumes every small integer among
//! them. One that then changes, such as a token's position, is left out of all later variants.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirula_ir::{Kind, Layouts, Local, Op, Placed, Program, Scalar, Value, replace_operations};
use spirula_runtime::{Bound, Dispatch, Interface};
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
        let bindings =
            || interface.bindings.iter().map(|binding| binding.descriptor).zip(&bound.bindings);
        let overlap = bindings().any(|(descriptor, own)| {
            let mut others = bindings()
                .filter(|&(other, _)| other < descriptor)
                .flat_map(|(_, memories)| memories);
            others.any(|other| own.iter().any(|memory| memory.overlaps(*other)))
        });
        Self {
            push: loads.distinct.iter().map(|&field| (field, field.read(&dispatch.push))).collect(),
            descriptor_counts: bound
                .bindings
                .iter()
                .map(|elements| elements.len() as u32)
                .collect(),
            disjoint_bindings: !overlap,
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
        let mut sources: FxHashMap<Local, BTreeSet<Field>> = FxHashMap::default();
        function.body.walk(&mut |instruction| {
            let (Kind::Operation(operation), &[result]) =
                (&instruction.kind, &instruction.results[..])
            else {
                return;
            };
            let feeding = |value: &Value| {
                value.local().and_then(|local| sources.get(&local)).into_iter().flatten().copied()
            };
            if matches!(operation.op, Op::UDiv | Op::UMod | Op::SDiv | Op::SRem) {
                this.divisors.extend(feeding(&operation.arguments[1]));
            }
            let fields = match (operation.op, &operation.arguments[..]) {
                (Op::AccessChain, [Value::Global(global), indices @ ..]) => {
                    let (class, block) = context.contents(*global);
                    let field = (class == StorageClass::PushConstant)
                        .then(|| field_at(program, &layouts, block.into(), indices));
                    this.fields.extend(field.flatten().map(|field| (Value::Local(result), field)));
                    return;
                }
                (Op::Load, [pointer, ..]) => {
                    this.fields.get(pointer).copied().into_iter().collect()
                }
                (_, arguments) => arguments.iter().flat_map(feeding).collect(),
            };
            sources.insert(result, fields);
        });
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
