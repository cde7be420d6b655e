//! The instructions that wait until constants have been followed: barriers, and what a whole group
//! does together. A work-group combines the results of its sub-groups through local memory.

use rustc_hash::FxHashMap;
use spirula_base::{Error, Result};
use spirula_ir::expand::convert::resize;
use spirula_ir::expand::input::{lane, local_index, subgroup_count, subgroup_id};
use spirula_ir::expand::{Expr, Site, subgroup};
use spirula_ir::op::Semantics;
use spirula_ir::{Global, Hint, Op, Opaque, Scalar, Size, Type, TypeId, Value};
use spirula_spirv::{GroupOperation, MemorySemantics, Opcode, Scope, StorageClass};

use super::order::{EVERYTHING, barrier, barrier_semantics, memory_scope};
use super::printf::printf;
use crate::Lowering;
use crate::operands::{Instance, is_float, is_integer, shape};
use crate::rewrite::{DONE, Outcome};

pub struct Late<'a> {
    lowering: &'a Lowering,
    /// For each type, an array with an element for each sub-group.
    scratch: FxHashMap<TypeId, Value>,
}

type Takes = fn(Scalar) -> bool;

/// The row that combines the lanes of a sub-group as an instruction does those of a group.
fn combining(opcode: Opcode) -> Option<(Op, Takes)> {
    let is_bool = |scalar| scalar == Scalar::Bool;
    Some(match opcode {
        Opcode::GroupIAdd => (Op::GroupNonUniformIAdd, is_integer),
        Opcode::GroupIMulKHR => (Op::GroupNonUniformIMul, is_integer),
        Opcode::GroupUMin => (Op::GroupNonUniformUMin, is_integer),
        Opcode::GroupSMin => (Op::GroupNonUniformSMin, is_integer),
        Opcode::GroupUMax => (Op::GroupNonUniformUMax, is_integer),
        Opcode::GroupSMax => (Op::GroupNonUniformSMax, is_integer),
        Opcode::GroupBitwiseAndKHR => (Op::GroupNonUniformBitwiseAnd, is_integer),
        Opcode::GroupBitwiseOrKHR => (Op::GroupNonUniformBitwiseOr, is_integer),
        Opcode::GroupBitwiseXorKHR => (Op::GroupNonUniformBitwiseXor, is_integer),
        Opcode::GroupFAdd => (Op::GroupNonUniformFAdd, is_float),
        Opcode::GroupFMulKHR => (Op::GroupNonUniformFMul, is_float),
        Opcode::GroupFMin => (Op::GroupNonUniformFMin, is_float),
        Opcode::GroupFMax => (Op::GroupNonUniformFMax, is_float),
        Opcode::GroupAll | Opcode::GroupLogicalAndKHR => (Op::GroupNonUniformLogicalAnd, is_bool),
        Opcode::GroupAny | Opcode::GroupLogicalOrKHR => (Op::GroupNonUniformLogicalOr, is_bool),
        Opcode::GroupLogicalXorKHR => (Op::GroupNonUniformLogicalXor, is_bool),
        _ => return None,
    })
}

fn execution_scope(it: Instance) -> Result<Scope> {
    match it.integer(0)?.known().map(|bits| Scope(bits as u32)) {
        Some(scope @ (Scope::Workgroup | Scope::Subgroup)) => Ok(scope),
        Some(scope) => Err(it.mistake(format_args!("cannot run at {scope} scope"))),
        None => {
            Err(Error::unsupported(format!("{} at a scope that varies is not supported", it.name)))
        }
    }
}

impl<'a> Late<'a> {
    pub fn new(lowering: &'a Lowering) -> Self {
        Self { lowering, scratch: FxHashMap::default() }
    }

    pub fn spell(&mut self, site: Site, opaque: &Opaque) -> Result<Outcome> {
        let it = Instance::new(site, opaque);
        let fence = |at| {
            Ok::<_, Error>([memory_scope(it.integer(at)?), barrier_semantics(it.integer(at + 1)?)])
        };
        match (opaque.opcode, combining(opaque.opcode)) {
            (_, Some((op, takes))) => {
                let value = it.numbers(it.operands.len() - 1, takes)?;
                let operation = it.literal(1).map_or(GroupOperation::Reduce, GroupOperation);
                return Ok(self.combine(execution_scope(it)?, op, operation, value).into());
            }
            (Opcode::GroupBroadcast, _) => return self.broadcast(it).map(Outcome::from),
            (Opcode::MemoryBarrier, _) => site.effect(Op::MemoryBarrier, &fence(0)?, &[]),
            (Opcode::ControlBarrier, _) => {
                let (execution, [scope, semantics]) = (site.u32(execution_scope(it)?.0), fence(1)?);
                site.effect(Op::ControlBarrier, &[execution, scope, semantics], &[]);
            }
            // All the work of a split barrier is done in its second half.
            (Opcode::ControlBarrierArriveEXT, _) => {}
            (Opcode::GroupWaitEvents | Opcode::ControlBarrierWaitEXT, _) => {
                barrier(site.u32(execution_scope(it)?.0), EVERYTHING);
            }
            (Opcode::ExtInst, _) => return printf(self.lowering, it).map(Outcome::from),
            _ => {
                let is_plain = |ty| shape(site, ty).is_some();
                let operation = opaque.as_operation(site.builder().context);
                let is_for_lanes = it.values().map(Expr::ty).chain(site.result).all(is_plain);
                return Ok(operation
                    .filter(|_| is_for_lanes)
                    .map_or(Outcome::Keep, |it| site.emit_as_it_is(it).into()));
            }
        }
        DONE
    }

    fn combine<'e>(
        &mut self,
        scope: Scope,
        op: Op,
        operation: GroupOperation,
        value: Expr<'e>,
    ) -> Expr<'e> {
        let (site, ty) = (value.site, value.ty());
        let in_subgroup = |operation: GroupOperation| {
            site.emit(op, ty, &[site.u32(Scope::Subgroup.0), value], &[operation.0])
        };
        let (own, Semantics::Subgroup(function)) = (in_subgroup(operation), op.row().semantics)
        else {
            unreachable!("each of these rows combines lanes")
        };
        if scope == Scope::Subgroup || subgroup_count(site) == 1 {
            return own;
        }
        let is_scan = operation != GroupOperation::Reduce;
        let total = if is_scan { in_subgroup(GroupOperation::Reduce) } else { own };
        let identity = site.constant(ty, function.identity(value.scalar()).unwrap_or(0));
        let others = self.exchange(total, lane(site).equals(0), subgroup_id(site), |totals| {
            site.fold(subgroup_count(site), Hint::None, &[identity], |index, so_far| {
                let next = so_far[0].binary(function, totals.at(index).load());
                vec![if is_scan {
                    so_far[0].unless(index.lt(subgroup_id(site)), next)
                } else {
                    next
                }]
            })[0]
        });
        if is_scan { others.binary(function, own) } else { others }
    }

    fn broadcast<'e>(&mut self, it: Instance<'e, '_>) -> Result<Expr<'e>> {
        let (site, value) = (it.site, it.numbers(1, |_| true)?);
        let id = resize(it.numbers(2, is_integer)?, Scalar::I32).components();
        let axes = id.into_iter().zip(site.target.workgroup_size).rev();
        let source = axes.fold(site.u32(0), |outer, (coordinate, size)| outer * size + coordinate);
        Ok(match execution_scope(it)? {
            Scope::Subgroup => subgroup::read(value, source),
            _ => self.exchange(value, local_index(site).equals(source), site.u32(0), |all| {
                all.at(site.u32(0)).load()
            }),
        })
    }

    /// Has those that are `chosen` put a value in an array, which all then `read`.
    fn exchange<'e>(
        &mut self,
        value: Expr<'e>,
        chosen: Expr<'e>,
        index: Expr<'e>,
        read: impl FnOnce(Expr<'e>) -> Expr<'e>,
    ) -> Expr<'e> {
        let (site, element) = (value.site, value.ty());
        let array = site.expr(*self.scratch.entry(element).or_insert_with(|| {
            let count = Some(Size::Fixed(subgroup_count(site)));
            let array = site.types().intern(Type::Array { element, count, stride: None });
            let ty = site.types().pointer(StorageClass::Workgroup, array);
            let (name, location) = (Some("<group function>".into()), site.builder().location);
            let global = Global {
                name,
                ty,
                initializer: None,
                descriptor: None,
                decorations: Vec::new(),
                location,
            };
            Value::Global(site.builder().context.globals.push(global))
        }));
        let semantics = MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
        chosen.guard(|| array.at(index).store(value));
        barrier(site.u32(Scope::Workgroup.0), semantics.0);
        let result = read(array);
        barrier(site.u32(Scope::Workgroup.0), semantics.0);
        result
    }
}
