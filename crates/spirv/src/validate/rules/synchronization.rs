//! Atomics and barriers, and the scopes and memory semantics that they take.

use super::memory::pointer;
use super::unchecked;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Ty, holds};
use crate::validate::want::*;
use crate::validate::{Check, Context};
use crate::{Capability, MemoryModel, MemorySemantics as S, Opcode, Scope, StorageClass};

const ORDERS: u32 = S::Acquire.0 | S::Release.0 | S::AcquireRelease.0 | S::SequentiallyConsistent.0;
const ACQUIRING: u32 = S::Acquire.0 | S::AcquireRelease.0;
const RELEASING: u32 = S::Release.0 | S::AcquireRelease.0;
const VULKAN_CLASSES: u32 =
    S::UniformMemory.0 | S::WorkgroupMemory.0 | S::ImageMemory.0 | S::OutputMemory.0;

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    match op.opcode {
        Opcode::ControlBarrier
        | Opcode::ControlBarrierArriveEXT
        | Opcode::ControlBarrierWaitEXT => {
            execution_scope(op.value(0), op.cx)?;
            ordering(op, 1, 2).map(drop)
        }
        Opcode::MemoryBarrier => ordering(op, 0, 1).map(drop),
        Opcode::NamedBarrierInitialize | Opcode::MemoryNamedBarrier => unchecked(op),
        _ => atomic(op),
    }
}

/// The value of a scope, if it is known.
fn scope(operand: Subject<'_>, cx: &Context<'_>) -> Check<Option<Scope>> {
    fixed(operand, cx)?;
    operand.value_must(|value| Scope(value as u32).row().is_some(), "be a scope")?;
    Ok(operand.constant().map(|value| Scope(value as u32)))
}

/// Shaders take scopes and semantics only from constants.
fn fixed(operand: Subject<'_>, cx: &Context<'_>) -> Check {
    operand.must_be(INT32)?;
    let may_specialize =
        cx.has(Capability::CooperativeMatrixKHR) || cx.has(Capability::CooperativeMatrixNV);
    let is_fixed = is!(operand.origin(), Opcode: Constant | ConstantNull)
        || may_specialize && operand.is_constant();
    operand.must(is_fixed || !cx.is_shader, "be an OpConstant")
}

pub(super) fn execution_scope(operand: Subject<'_>, cx: &Context<'_>) -> Check<Option<Scope>> {
    let scope = scope(operand, cx)?;
    if let Some(scope) =
        scope.filter(|&scope| cx.is_vulkan && !is!(scope, Scope: Workgroup | Subgroup))
    {
        return Err(fault!(
            "{} must be Workgroup or Subgroup, not {scope} (VUID 04636)",
            operand.title()
        ));
    }
    Ok(scope)
}

pub(super) fn clock_scope(operand: Subject<'_>, cx: &Context<'_>) -> Check {
    let is_known = scope(operand, cx)?.is_none_or(|scope| is!(scope, Scope: Subgroup | Device));
    ensure!(is_known || !cx.is_vulkan, "a clock's scope must be Subgroup or Device (VUID 04652)");
    Ok(())
}

pub(super) fn memory_scope(operand: Subject<'_>, cx: &Context<'_>) -> Check<Option<Scope>> {
    let scope = scope(operand, cx)?;
    match scope {
        Some(Scope::QueueFamily) => {
            cx.need(Capability::VulkanMemoryModel, "the scope QueueFamily")?
        }
        Some(Scope::Device) if cx.has(Capability::VulkanMemoryModel) => {
            cx.need(Capability::VulkanMemoryModelDeviceScope, "the scope Device")?;
        }
        Some(Scope::CrossDevice) => {
            ensure!(!cx.is_vulkan, "Vulkan has no scope CrossDevice (VUID 04638)")
        }
        Some(Scope::ShaderCallKHR) if cx.is_vulkan => {
            cx.need(Capability::RayTracingKHR, "the scope ShaderCallKHR")?
        }
        Some(Scope::Subgroup) if cx.is_vulkan && !cx.options.environment.is_vulkan_from(1) => {
            let has_subgroups =
                cx.has(Capability::SubgroupBallotKHR) || cx.has(Capability::SubgroupVoteKHR);
            ensure!(has_subgroups, "Vulkan 1.0 has no scope Subgroup (VUID 07951)");
        }
        _ => {}
    }
    Ok(scope)
}

/// Checks a memory scope and its semantics, and gives those if they are known.
fn ordering<'a>(op: &'a Op<'a>, scope: usize, semantics: usize) -> Check<Option<u32>> {
    let (cx, operand) = (op.cx, op.value(semantics));
    let scope = memory_scope(op.value(scope), cx)?;
    fixed(operand, cx)?;
    let Some(bits) = operand.constant().map(|bits| bits as u32) else { return Ok(None) };
    let has = |bit: S| bits & bit.0 != 0;
    for bit in [S::OutputMemory, S::MakeAvailable, S::MakeVisible, S::Volatile]
        .into_iter()
        .filter(|&it| has(it))
    {
        cx.need(Capability::VulkanMemoryModel, format_args!("the semantics {bit}"))?;
    }
    if has(S::UniformMemory) {
        cx.need(Capability::Shader, "the semantics UniformMemory")?;
    }
    let (order, is_vulkan) = (bits & ORDERS, cx.is_vulkan);
    let is_barrier = op.result().id == 0 && !is!(op.opcode, Opcode: AtomicStore | AtomicFlagClear);
    let is_vulkan_model = is_vulkan || cx.outline.memory_model == MemoryModel::Vulkan;
    let forbidden_orders = match op.opcode {
        Opcode::AtomicLoad => RELEASING,
        Opcode::AtomicStore | Opcode::AtomicFlagClear => ACQUIRING,
        Opcode::ControlBarrierArriveEXT if is_vulkan => ACQUIRING,
        Opcode::ControlBarrierWaitEXT if is_vulkan => RELEASING,
        _ => 0,
    };
    let faults = [
        (order.count_ones() > 1, "have more than one memory order"),
        (
            is_vulkan_model && has(S::SequentiallyConsistent),
            "be SequentiallyConsistent in Vulkan (VUID 10866)",
        ),
        (order & forbidden_orders != 0, "have that memory order"),
        (
            order == 0
                && (is_vulkan || bits & VULKAN_CLASSES != 0)
                && op.opcode == Opcode::MemoryBarrier,
            "be relaxed (VUID 10869)",
        ),
        (
            is_vulkan && order != 0 && bits & VULKAN_CLASSES == 0,
            "have an order and no storage class (VUID 10870)",
        ),
        (
            is_vulkan && order == 0 && bits & VULKAN_CLASSES != 0,
            "have a storage class and no order (VUID 10871)",
        ),
        (
            is_vulkan && order != 0 && scope == Some(Scope::Invocation),
            "have an order at Invocation scope (VUID 04641)",
        ),
        (has(S::MakeAvailable) && order & RELEASING == 0, "have MakeAvailable and not release"),
        (has(S::MakeVisible) && order & ACQUIRING == 0, "have MakeVisible and not acquire"),
        (has(S::Volatile) && is_barrier, "be Volatile"),
    ];
    match faults.iter().find(|it| it.0) {
        Some((_, rule)) => {
            Err(fault!("{} must not {rule}, but it is {}", operand.title(), S(bits)))
        }
        None => Ok(Some(bits)),
    }
}

fn atomic<'a>(op: &'a Op<'a>) -> Check {
    let (cx, (pointer, class), result) = (op.cx, pointer(op, 0)?, op.result());
    let is_flag = is!(op.opcode, Opcode: AtomicFlagTestAndSet | AtomicFlagClear);
    let data = if op.opcode == Opcode::AtomicStore { op.value(3) } else { result };
    if is_flag {
        pointer.must(pointer.pointee().is_int(32), "point to a 32-bit integer")?;
        result.must(!result.exists() || BOOL.takes(result.ty), "be a boolean")?;
    } else {
        if pointer.is(Opcode::TypePointer) {
            data.must_have_type(pointer.pointee())?;
        }
        atomic_type(op, data)?;
    }
    let is_allowed = match class {
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer => true,
        StorageClass::Workgroup | StorageClass::Image | StorageClass::TaskPayloadWorkgroupEXT => {
            true
        }
        StorageClass::CrossWorkgroup | StorageClass::Generic | StorageClass::AtomicCounter => {
            !cx.is_vulkan
        }
        StorageClass::Function => !cx.is_shader,
        _ => false,
    };
    pointer.must(is_allowed, "point into memory that invocations share")?;
    let equal = ordering(op, 1, 2)?;
    let compares = is!(op.opcode, Opcode: AtomicCompareExchange | AtomicCompareExchangeWeak);
    if compares && let (Some(equal), Some(unequal)) = (equal, ordering(op, 1, 3)?) {
        ensure!(unequal & RELEASING == 0, "the semantics for unequal values must not release");
        ensure!(
            (equal ^ unequal) & S::Volatile.0 == 0,
            "both semantics must be Volatile, or neither"
        );
        let is_stronger = unequal & ACQUIRING != 0
            && equal & (ACQUIRING | S::SequentiallyConsistent.0) == 0
            || cx.is_vulkan && unequal & !equal & (VULKAN_CLASSES | S::MakeVisible.0) != 0;
        ensure!(!is_stronger, "the semantics for unequal values must not be the stronger");
    }
    op.values(3 + usize::from(compares)).try_for_each(|value| value.must_have_type(data.ty))
}

fn atomic_type(op: &Op<'_>, data: Subject<'_>) -> Check {
    use Capability as C;
    let by_width = |ty: Ty<'_>, [half, single, double]: [C; 3]| match ty.width {
        16 => half,
        32 => single,
        _ => double,
    };
    let is_float = is!(op.opcode, Opcode: AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT);
    let is_halves =
        data.is_vector() && data.holds(holds::FLOAT16) && matches!(data.count, Some(2 | 4));
    if is_halves && (is_float || op.opcode == Opcode::AtomicExchange) {
        return op.cx.need(C::AtomicFloat16VectorNV, "an atomic on a vector");
    }
    let only_moves = is!(op.opcode, Opcode: AtomicLoad | AtomicStore | AtomicExchange);
    data.must_be(if is_float {
        FLOAT
    } else if only_moves {
        NUMBER
    } else {
        INT
    })?;
    let capability = match op.opcode {
        Opcode::AtomicFAddEXT => by_width(
            data.ty,
            [C::AtomicFloat16AddEXT, C::AtomicFloat32AddEXT, C::AtomicFloat64AddEXT],
        ),
        _ if is_float => by_width(
            data.ty,
            [C::AtomicFloat16MinMaxEXT, C::AtomicFloat32MinMaxEXT, C::AtomicFloat64MinMaxEXT],
        ),
        _ if data.is_int(64) => C::Int64Atomics,
        _ => {
            return data.must(
                !op.cx.is_vulkan || !data.has_ints() || data.width == 32,
                "have 32 or 64 bits",
            );
        }
    };
    op.cx.need(capability, format_args!("{} of {}", op.name, data.ty))
}
