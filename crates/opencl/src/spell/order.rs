//! Scopes, memory semantics, and the atomics that are special cases of others.

use spirula_base::Result;
use spirula_ir::expand::Expr;
use spirula_ir::{Op, OpaqueOperand, Scalar};
use spirula_spirv::{MemorySemantics as Of, Opcode, Scope, SourceLanguage};

use crate::emit::opaque;
use crate::operands::Instance;

const ORDERS: u32 =
    Of::Acquire.0 | Of::Release.0 | Of::AcquireRelease.0 | Of::SequentiallyConsistent.0;
/// Vulkan's names for local and global memory.
const MEMORIES: u32 = Of::WorkgroupMemory.0 | Of::UniformMemory.0;
pub const EVERYTHING: u32 = Of::SequentiallyConsistent.0 | MEMORIES;

/// One that is chosen at run time counts as the widest.
pub fn memory_scope(scope: Expr) -> Expr {
    scope.site.u32(scope.known().map_or(Scope::Device.0, |bits| bits as u32))
}

/// Compilers give `atomic_add` and its kin no order and a work-group's scope, though in OpenCL C
/// they are atomic for the whole device.
pub fn atomic_scope<'e>(scope: Expr<'e>, semantics: Expr<'e>) -> Expr<'e> {
    let language = scope.site.builder().context.language;
    let is_classic = matches!(language, Some((SourceLanguage::OpenCL_C, _)))
        && scope.known() == Some(Scope::Workgroup.0.into())
        && atomic_semantics(semantics).known() == Some(0);
    if is_classic { scope.site.u32(Scope::Device.0) } else { memory_scope(scope) }
}

/// An atomic of OpenCL's orders memory without naming any.
pub fn atomic_semantics(semantics: Expr) -> Expr {
    semantics.site.u32(match semantics.known().map(|bits| bits as u32 & ORDERS) {
        Some(0) => 0,
        Some(order) => order | MEMORIES,
        None => EVERYTHING,
    })
}

/// A barrier that names memory and no order both releases and acquires it.
pub fn barrier_semantics(semantics: Expr) -> Expr {
    let Some(bits) = semantics.known().map(|bits| bits as u32) else {
        return semantics.site.u32(EVERYTHING);
    };
    let order = if bits & ORDERS == 0 { Of::AcquireRelease.0 } else { bits & ORDERS };
    let global = if Of(bits).contains(Of::CrossWorkgroupMemory) { Of::UniformMemory.0 } else { 0 };
    semantics.site.u32(order | global | bits & MEMORIES)
}

pub fn barrier(scope: Expr, semantics: u32) {
    scope.site.effect(Op::ControlBarrier, &[scope, scope, scope.site.u32(semantics)], &[]);
}

/// A flag is a 32-bit integer, and a weak exchange never fails without cause.
pub fn atomic<'e>(it: Instance<'e, '_>, opcode: Opcode) -> Result<Option<Expr<'e>>> {
    let site = it.site;
    let with = |value| [it.operands, &[OpaqueOperand::Value(site.u32(value).value)]].concat();
    Ok(match opcode {
        Opcode::AtomicFlagClear => opaque(site, Opcode::AtomicStore, with(0), None),
        Opcode::AtomicFlagTestAndSet => {
            let word = site.vector_type(Scalar::I32, 1);
            opaque(site, Opcode::AtomicExchange, with(1), Some(word)).map(|old| !old.equals(0))
        }
        _ => opaque(site, Opcode::AtomicCompareExchange, it.operands.to_vec(), Some(it.result()?)),
    })
}
