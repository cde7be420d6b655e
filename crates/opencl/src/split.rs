//! Splits private memories into variables of one scalar, which promotion then turns into values.
//!
//! A memory qualifies if its address is only ever loaded from and stored to, at constant offsets
//! inside it. It is cut wherever an access starts or ends, so it may be read as any type.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::Result;
use spirula_ir::expand::Site;
use spirula_ir::{ConstantKind, Context, Function, Instruction, Kind, Op, Scalar, TypeId, Value};
use spirula_passes::rewrite::prepend;
use spirula_spirv::{Opcode, StorageClass};

use crate::Lowering;
use crate::layout::leaf_size;
use crate::memory::access::{Access, assemble, piece};
use crate::memory::{Memories, MemoryId, Space, pointers_in};
use crate::rewrite::{DONE, Outcome, rewrite};

/// The type of some access to each range of bytes, by memory.
type Ranges = BTreeMap<MemoryId, BTreeMap<(u64, u64), TypeId>>;

/// A variable for some bytes of a memory.
#[derive(Clone, Copy)]
struct Slot {
    bytes: u64,
    ty: TypeId,
    variable: Value,
}

/// Says whether any memory was split.
pub fn split(lowering: &Lowering, context: &mut Context, function: &mut Function) -> Result<bool> {
    let (memories, ranges) = (&lowering.memories, survey(lowering, context, function));
    if ranges.is_empty() {
        return Ok(false);
    }
    let slots: FxHashMap<_, _> = prepend(context, function, &lowering.target, |site| {
        Ok(ranges.iter().map(|(&id, ranges)| (id, cut(site, ranges))).collect())
    })?;
    rewrite(context, function, &lowering.target, |site, instruction| {
        let declared = declared_by(memories, site.builder().context, instruction);
        if let Some((id, slots)) = declared.and_then(|id| Some((id, slots.get(&id)?))) {
            for slot in slots.values() {
                site.expr(slot.variable).store(site.expr(unset(site, slot.ty, &memories[id].name)));
            }
            return DONE;
        }
        let Some(access) = Access::at(site, instruction) else { return Ok(Outcome::Keep) };
        let behind = memories.behind(site.builder().context, access.pointer);
        let Some((slots, start)) = behind.and_then(|(id, at)| Some((slots.get(&id)?, at as u64)))
        else {
            return Ok(Outcome::Keep);
        };
        let size = leaf_size(&site.types(), access.ty);
        let slots = slots.range(start..start + size).map(|(offset, slot)| (offset - start, slot));
        let Some(value) = access.value else {
            let pieces: Vec<_> =
                slots.map(|(at, slot)| (at, site.expr(slot.variable).load())).collect();
            return Ok(assemble(&pieces, access.ty).into());
        };
        for (at, slot) in slots {
            let piece = piece(site.expr(value), at, slot.ty);
            let is_whole = slot.bytes.is_power_of_two();
            site.expr(slot.variable).store(if is_whole {
                piece
            } else {
                piece & ((1u64 << (8 * slot.bytes)) - 1)
            });
        }
        DONE
    })?;
    Ok(true)
}

/// The memory whose life starts at an instruction.
pub fn declared_by(
    memories: &Memories,
    context: &Context,
    instruction: &Instruction,
) -> Option<MemoryId> {
    let is_start = matches!(&instruction.kind, Kind::Opaque(it) if it.opcode == Opcode::Variable);
    let pointer = instruction.kind.operands().next().filter(|_| is_start)?;
    Some(memories.behind(context, pointer)?.0)
}

/// A copy of an undefined value. It takes the memory's name along, for `check` to give.
fn unset(site: Site, ty: TypeId, name: &Option<String>) -> Value {
    let undefined = site.builder().context.constants.intern(ty, ConstantKind::Undef);
    let copy = site.expr(Value::Constant(undefined)).op(Op::CopyObject, &[]).value;
    site.builder().locals.names.extend(copy.local().zip(name.clone()));
    copy
}

fn survey(lowering: &Lowering, context: &Context, function: &Function) -> Ranges {
    let (memories, mut ranges, mut escaped) =
        (&lowering.memories, Ranges::new(), FxHashSet::default());
    function.body.walk(&mut |instruction| {
        let declared = declared_by(memories, context, instruction);
        declared.into_iter().for_each(|id| _ = ranges.entry(id).or_default());
        let accessed = Access::of(context, &function.locals, instruction).and_then(|access| {
            let (id, start) = memories.behind(context, access.pointer)?;
            let start = u64::try_from(start).ok()?;
            let end = start + u64::from(context.types.scalar(access.ty)?.bytes());
            (end <= memories[id].size).then(|| {
                let ty = ranges.entry(id).or_default().entry((start, end)).or_insert(access.ty);
                // A pointer that went through an integer would be lost sight of.
                *ty = context.types.pointee(access.ty).map_or(*ty, |_| access.ty);
            })
        });
        let operands =
            instruction.kind.operands().skip((declared.is_some() || accessed.is_some()).into());
        let exits = instruction.kind.regions().flat_map(|region| region.exit.operands()).copied();
        for constant in operands.chain(exits).filter_map(Value::constant) {
            let addresses = pointers_in(context, constant).into_iter();
            escaped.extend(addresses.filter_map(|address| Some(memories.at(address)?.0)));
        }
    });
    ranges.retain(|id, _| {
        let memory = &memories[*id];
        memory.space == Space::Private && !memory.is_exposed && !escaped.contains(id)
    });
    ranges
}

/// Declares the slots of one memory, and gives them by offset.
fn cut(site: Site, ranges: &BTreeMap<(u64, u64), TypeId>) -> BTreeMap<u64, Slot> {
    let edges: BTreeSet<u64> = ranges.keys().flat_map(|&(start, end)| [start, end]).collect();
    let mut slots = BTreeMap::new();
    for &(first, last) in ranges.keys() {
        let edges = edges.range(first..=last);
        for (&start, &end) in edges.clone().zip(edges.skip(1)) {
            slots.entry(start).or_insert_with(|| {
                let bytes = end - start;
                let integer =
                    || site.vector_type(Scalar::Int(8 * bytes.next_power_of_two() as u8), 1);
                let ty = ranges.get(&(start, end)).copied().unwrap_or_else(integer);
                let pointer = site.types().pointer(StorageClass::Function, ty);
                Slot { bytes, ty, variable: site.emit(Op::Variable, pointer, &[], &[]).value }
            });
        }
    }
    slots
}
