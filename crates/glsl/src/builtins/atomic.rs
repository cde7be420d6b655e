//! Atomics and barriers.

use spirula_base::Result;
use spirula_ir::Op::{self, *};
use spirula_ir::Value;
use spirula_spirv::{MemorySemantics as Semantics, Opcode, Scope, StorageClass};

use super::Meaning::Atomic;
use super::*;
use crate::check::ids;
use crate::syntax::Flag;
use crate::types::UINT;

const WORDS: &[Scalar] = &[Scalar::INT, Scalar::UINT, Scalar::Int(64), Scalar::Uint(64)];
const UPDATE: &str = "place T, T -> T; place T, T, const int, const int, const int -> T";
const HALVES: &str = "place f16vec2, f16vec2 -> f16vec2; place f16vec4, f16vec4 -> f16vec4";
const ADD: Meaning = Atomic(ByKind::numbers(AtomicFAddEXT, AtomicIAdd, AtomicIAdd));
const MIN: Meaning = Atomic(ByKind::numbers(AtomicFMinEXT, AtomicSMin, AtomicUMin));
const MAX: Meaning = Atomic(ByKind::numbers(AtomicFMaxEXT, AtomicSMax, AtomicUMax));
const LOAD: &str = "place T, const int, const int, const int -> T";
const STORE: &str = "place T, T, const int, const int, const int";

const ACQUIRE: u32 = Semantics::Acquire.0;
const RELEASE: u32 = Semantics::Release.0;
const BOTH: u32 = Semantics::AcquireRelease.0;
const BUFFERS: u32 = Semantics::UniformMemory.0;
const SHARED: u32 = Semantics::WorkgroupMemory.0;
const IMAGES: u32 = Semantics::ImageMemory.0;
const EVERYTHING: u32 = BUFFERS | SHARED | IMAGES;

const fn atomic(op: Op) -> Meaning {
    Atomic(ByKind::all(op))
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("atomicAdd", WORDS, UPDATE, ADD),
    row("atomicMin", WORDS, UPDATE, MIN),
    row("atomicMax", WORDS, UPDATE, MAX),
    row("atomicAnd", WORDS, UPDATE, atomic(AtomicAnd)),
    row("atomicOr", WORDS, UPDATE, atomic(AtomicOr)),
    row("atomicXor", WORDS, UPDATE, atomic(AtomicXor)),
    row("atomicExchange", WORDS, UPDATE, atomic(AtomicExchange)),
    row("atomicCompSwap", WORDS, "place T, T, T -> T; \
        place T, T, T, const int, const int, const int, const int, const int -> T", atomic(AtomicCompareExchange)),
    row("atomicLoad", WORDS, LOAD, atomic(AtomicLoad)),
    row("atomicStore", WORDS, STORE, atomic(AtomicStore)),
    row("atomicAdd", FLOATS, UPDATE, ADD),
    row("atomicMin", FLOATS, UPDATE, MIN),
    row("atomicMax", FLOATS, UPDATE, MAX),
    row("atomicExchange", FLOATS, UPDATE, atomic(AtomicExchange)),
    row("atomicLoad", FLOATS, LOAD, atomic(AtomicLoad)),
    row("atomicStore", FLOATS, STORE, atomic(AtomicStore)),
    row("atomicAdd", &[], HALVES, ADD),
    row("atomicMin", &[], HALVES, MIN),
    row("atomicMax", &[], HALVES, MAX),
    row("atomicExchange", &[], HALVES, atomic(AtomicExchange)),

    coded("barrier", "", ext::NONE, |it, _| wait(it, Scope::Workgroup, SHARED)),
    coded("memoryBarrier", "", ext::NONE, |it, _| fence(it, widest(it), EVERYTHING)),
    coded("memoryBarrierBuffer", "", ext::NONE, |it, _| fence(it, widest(it), BUFFERS)),
    coded("memoryBarrierShared", "", ext::NONE, |it, _| fence(it, widest(it), SHARED)),
    coded("memoryBarrierImage", "", ext::NONE, |it, _| fence(it, widest(it), IMAGES)),
    coded("groupMemoryBarrier", "", ext::NONE, |it, _| fence(it, Scope::Workgroup, EVERYTHING)),
    coded("subgroupBarrier", "", ext::SUBGROUP, |it, _| wait(it, Scope::Subgroup, EVERYTHING)),
    coded("subgroupMemoryBarrier", "", ext::SUBGROUP, |it, _| fence(it, Scope::Subgroup, EVERYTHING)),
    coded("subgroupMemoryBarrierBuffer", "", ext::SUBGROUP, |it, _| fence(it, Scope::Subgroup, BUFFERS)),
    coded("subgroupMemoryBarrierShared", "", ext::SUBGROUP, |it, _| fence(it, Scope::Subgroup, SHARED)),
    coded("subgroupMemoryBarrierImage", "", ext::SUBGROUP, |it, _| fence(it, Scope::Subgroup, IMAGES)),
    coded("memoryBarrier", "const int, const int, const int", ext::MEMORY_SCOPES, scoped_barrier),
    coded("controlBarrier", "const int, const int, const int, const int", ext::MEMORY_SCOPES, scoped_barrier),
    coded("controlBarrierArrive", "; const int, const int, const int, const int", ext::SPLIT_BARRIER,
        |it, call| split_barrier(it, call, Opcode::ControlBarrierArriveEXT, RELEASE)),
    coded("controlBarrierWait", "; const int, const int, const int, const int", ext::SPLIT_BARRIER,
        |it, call| split_barrier(it, call, Opcode::ControlBarrierWaitEXT, ACQUIRE)),
];

/// The scope of a function that names none.
fn widest(checker: &Checker) -> Scope {
    if checker.has_vulkan_model() { Scope::QueueFamily } else { Scope::Device }
}

fn wait(checker: &mut Checker, scope: Scope, storage: u32) -> Result<Typed> {
    let operands = [scope.0, scope.0, storage | BOTH].map(|word| checker.uint(word));
    barrier(checker, scope, ControlBarrier, &operands)
}

fn fence(checker: &mut Checker, scope: Scope, storage: u32) -> Result<Typed> {
    let operands = [scope.0, storage | BOTH].map(|word| checker.uint(word));
    barrier(checker, scope, MemoryBarrier, &operands)
}

fn barrier(checker: &mut Checker, scope: Scope, op: Op, operands: &[Value]) -> Result<Typed> {
    if scope == Scope::Subgroup {
        checker.require_version(3, "a subgroup barrier")?;
    }
    Ok(checker.op(op, Type::Void, operands))
}

fn scope(checker: &mut Checker, call: &Call, index: usize) -> Result<Value> {
    match checker.known(call.typed(index)) {
        Some(5) => checker.need_vulkan_model(),
        Some(1..=4) | None => {}
        Some(other) => {
            return Err(checker.unit.error(call.span(index), format!("{other} is not a scope")));
        }
    }
    Ok(checker.convert(call.typed(index), Scalar::UINT).value)
}

/// Joins the storage classes at `index` with the semantics after them.
fn semantics(checker: &mut Checker, call: &Call, index: usize, forbidden: u32) -> Result<Value> {
    let [storage, order] =
        [index, index + 1].map(|at| checker.known(call.typed(at)).unwrap_or(0) as u32);
    let (available, visible) = (Semantics::MakeAvailable.0, Semantics::MakeVisible.0);
    let of_model = available | visible | Semantics::Volatile.0;
    let problem = match order {
        _ if storage & !(EVERYTHING | Semantics::OutputMemory.0) != 0 => {
            Some((index, "are not storage semantics"))
        }
        _ if order & !(ACQUIRE | RELEASE | BOTH | of_model) != 0 => {
            Some((index + 1, "are not memory semantics"))
        }
        _ if (order & (ACQUIRE | RELEASE | BOTH)).count_ones() > 1 => {
            Some((index + 1, "ask for two orders: use `gl_SemanticsAcquireRelease`"))
        }
        _ if order & forbidden & Semantics::Volatile.0 != 0 => {
            Some((index + 1, "are volatile, which only an atomic can be"))
        }
        _ if order & forbidden != 0 && forbidden & ACQUIRE != 0 => {
            Some((index + 1, "acquire, but only a release is possible here"))
        }
        _ if order & forbidden != 0 => {
            Some((index + 1, "release, but only an acquire is possible here"))
        }
        _ if order & available != 0 && order & (RELEASE | BOTH) == 0 => {
            Some((index + 1, "make writes available without a release"))
        }
        _ if order & visible != 0 && order & (ACQUIRE | BOTH) == 0 => {
            Some((index + 1, "make writes visible without an acquire"))
        }
        _ => None,
    };
    if let Some((at, problem)) = problem {
        return Err(checker.unit.error(call.span(at), format!("these bits {problem}")));
    }
    if order & of_model != 0 || storage & Semantics::OutputMemory.0 != 0 {
        checker.need_vulkan_model();
    }
    // Vulkan wants both or neither, and one alone orders nothing.
    let are_known = [index, index + 1].iter().all(|&at| checker.known(call.typed(at)).is_some());
    if are_known && (storage == 0 || order & (ACQUIRE | RELEASE | BOTH) == 0) {
        return Ok(checker.uint(order & Semantics::Volatile.0));
    }
    Ok(checker.op(BitwiseOr, UINT, &[call.value(index), call.value(index + 1)]).value)
}

fn barrier_operands(checker: &mut Checker, call: &Call, forbidden: u32) -> Result<Vec<Value>> {
    let scopes = call.arguments.len() - 2;
    let mut operands =
        (0..scopes).map(|at| scope(checker, call, at)).collect::<Result<Vec<_>>>()?;
    operands.push(semantics(checker, call, scopes, forbidden | Semantics::Volatile.0)?);
    Ok(operands)
}

fn scoped_barrier(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let operands = barrier_operands(checker, call, 0)?;
    let op = if operands.len() == 3 { ControlBarrier } else { MemoryBarrier };
    if op == MemoryBarrier && operands[1].bits(&checker.context) == Some(0) {
        return Err(checker.error("a memory barrier needs both storage semantics and an order"));
    }
    Ok(checker.op(op, Type::Void, &operands))
}

fn split_barrier(checker: &mut Checker, call: &Call, opcode: Opcode, order: u32) -> Result<Typed> {
    let operands = match call.arguments.len() {
        0 => [Scope::Workgroup.0, Scope::Workgroup.0, SHARED | order]
            .map(|word| checker.uint(word))
            .to_vec(),
        _ => barrier_operands(checker, call, (ACQUIRE | RELEASE | BOTH) & !order)?,
    };
    Ok(checker.opaque(opcode, Type::Void, ids(&operands)))
}

fn check_atomic(checker: &mut Checker, op: Op, call: &Call) -> Result<()> {
    let (place, span) = (call.place(0), call.span(0));
    let extensions = match place.ty {
        Type::Vector(..) => ext::ATOMIC_HALF_VECTOR,
        Type::Scalar(Scalar::HALF) => ext::ATOMIC_FLOAT2,
        Type::Scalar(Scalar::Float(_)) if matches!(op, AtomicFMinEXT | AtomicFMaxEXT) => {
            ext::ATOMIC_FLOAT2
        }
        Type::Scalar(Scalar::Float(_)) => ext::ATOMIC_FLOAT | ext::ATOMIC_FLOAT2,
        Type::Scalar(scalar) if scalar.bits() == 64 => ext::ATOMIC_INT64,
        _ => ext::NONE,
    };
    if !checker.unit.has(extensions, span) {
        let what = format!("`{}` on {}", call.name, checker.describe(place.ty));
        checker.unit.require(extensions, what, checker.here)?;
    }
    if matches!(
        place.class,
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::PushConstant
            | StorageClass::Input
    ) {
        return Err(checker
            .unit
            .error(span, "an atomic works only on a buffer or on shared memory"));
    }
    if op == AtomicLoad {
        checker.check_readable(place, span)
    } else {
        checker.check_writable(place, span)
    }
}

pub fn lower(checker: &mut Checker, ops: ByKind, call: &Call) -> Result<Typed> {
    let (place, op) = (call.place(0), ops.of(call.ty(0)));
    check_atomic(checker, op, call)?;
    let (values, forbidden) = match op {
        AtomicLoad => (0, RELEASE | BOTH),
        AtomicStore => (1, ACQUIRE | BOTH),
        AtomicCompareExchange => (2, 0),
        _ => (1, 0),
    };
    let mut operands = vec![checker.pointer(place)];
    if call.arguments.len() > 1 + values {
        checker.unit.require(ext::MEMORY_SCOPES, "an atomic with a scope", checker.here)?;
        operands.push(scope(checker, call, 1 + values)?);
        operands.push(semantics(checker, call, 2 + values, forbidden)?);
        if op == AtomicCompareExchange {
            operands.push(semantics(checker, call, 4 + values, RELEASE | BOTH)?);
            let [success, failure] = [2, 3].map(|at| operands[at].bits(&checker.context));
            let acquires = |bits: u64| bits as u32 & (ACQUIRE | BOTH) != 0;
            if success.is_some_and(|it| !acquires(it)) && failure.is_some_and(acquires) {
                let message = "a failed exchange can acquire only if a successful one does";
                return Err(checker.unit.error(call.span(5 + values), message));
            }
        }
        // An invocation has nothing to order against itself, and Vulkan forbids saying so.
        if checker.known(call.typed(1 + values)) == Some(Scope::Invocation.0.into()) {
            operands[2..].fill(checker.uint(0));
        }
    } else {
        operands.push(checker.uint(widest(checker).0));
        operands.extend((0..values).map(|_| checker.uint(0)));
    }
    if place.flags.has(Flag::Volatile) && checker.has_vulkan_model() {
        let volatile = checker.uint(Semantics::Volatile.0);
        operands[2..]
            .iter_mut()
            .for_each(|order| *order = checker.op(BitwiseOr, UINT, &[*order, volatile]).value);
    }
    // SPIR-V has the new value before the one to compare with.
    operands.extend((1..=values).rev().map(|at| call.value(at)));
    Ok(checker.op(op, call.result, &operands))
}
