//! What an instruction wants done at an address.

use spirula_base::Result;
use spirula_ir::expand::convert::resize;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::op::{Semantics, Spirv};
use spirula_ir::{Instruction, Kind, Op, OpaqueOperand, Operation, Scalar, TypeId};
use spirula_spirv::{MemoryAccess, Opcode};

use crate::emit::opaque;
use crate::memory::access::{Access, Manner};
use crate::operands::{Instance, conform, shape};
use crate::provenance::is_access;
use crate::spell::{atomic_scope, atomic_semantics, matrix_element};

pub struct Task<'e> {
    pub pointer: Expr<'e>,
    /// Of what lies there.
    pub ty: TypeId,
    pub manner: Manner,
    pub work: Work<'e>,
}

pub enum Work<'e> {
    Load,
    Store(Expr<'e>),
    /// With the scope and the semantics, and then the values.
    Atomic(Op, Vec<Expr<'e>>, Vec<Expr<'e>>),
    /// A load or a store of a matrix that starts there, with the operands after the pointer.
    Matrix(Opcode, Vec<OpaqueOperand>),
}

impl<'e> Task<'e> {
    pub fn of(site: Site<'e>, instruction: &Instruction) -> Result<Option<Self>> {
        if let Some(Access { pointer, value, ty, manner }) = Access::at(site, instruction) {
            let work = value.map_or(Work::Load, |value| Work::Store(site.expr(value)));
            return Ok(Some(Self { pointer: site.expr(pointer), ty, manner, work }));
        }
        let Kind::Opaque(opaque) = &instruction.kind else { return Ok(None) };
        let it = Instance::new(site, opaque);
        let (ty, work) = match (opaque.opcode, Op::spelt(Spirv::Core(opaque.opcode))) {
            (Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixStoreKHR, _) => {
                matrix(it, opaque.opcode)?
            }
            (opcode, Some(op)) if is_access(opcode) => atomic(it, op)?,
            _ => return Ok(None),
        };
        Ok(Some(Self { pointer: it.pointer(0)?, ty, manner: Manner::default(), work }))
    }

    /// Does the work through a pointer to its type.
    pub fn through(&self, pointer: Expr<'e>) -> Option<Expr<'e>> {
        let (site, Manner { alignment, is_promised, is_volatile, .. }) =
            (pointer.site, self.manner);
        let mask = |has, bit: MemoryAccess| if has { bit.0 } else { 0 };
        let literals = [
            mask(is_volatile, MemoryAccess::Volatile) | mask(is_promised, MemoryAccess::Aligned),
            alignment,
        ];
        let literals = &literals[..1 + usize::from(is_promised)];
        let (op, rest, literals) = match &self.work {
            Work::Load => (Op::Load, Vec::new(), literals),
            Work::Store(value) => (Op::Store, vec![*value], literals),
            Work::Atomic(op, order, values) => (*op, [&order[..], values].concat(), &[][..]),
            Work::Matrix(opcode, rest) => {
                let operands = [&[OpaqueOperand::Value(pointer.value)], &rest[..]].concat();
                return opaque(site, *opcode, operands, site.result);
            }
        };
        let arguments: Vec<_> = [pointer].into_iter().chain(rest).map(|it| it.value).collect();
        site.emit_as_it_is(Operation::new(op, &arguments, literals))
    }

    /// Does the work on memory that no other invocation sees.
    pub fn alone(
        &self,
        load: impl FnOnce() -> Expr<'e>,
        store: impl FnOnce(Expr<'e>),
    ) -> Option<Expr<'e>> {
        let (op, values) = match &self.work {
            Work::Store(value) => (Op::AtomicStore, std::slice::from_ref(value)),
            Work::Atomic(op, _, values) => (*op, &values[..]),
            Work::Load | Work::Matrix(..) => (Op::AtomicLoad, &[][..]),
        };
        let old = (op != Op::AtomicStore).then(load);
        let new = match (op.row().semantics, old, values) {
            (Semantics::Atomic(combine), Some(old), &[value]) => Some(old.binary(combine, value)),
            (_, Some(old), &[new, expected]) => Some(old.unless(old.equals(expected), new)),
            _ => values.first().copied(),
        };
        new.map(store);
        old
    }
}

fn atomic<'e>(it: Instance<'e, '_>, op: Op) -> Result<(TypeId, Work<'e>)> {
    let first_value = if op == Op::AtomicCompareExchange { 4 } else { 3 };
    let ty = if op == Op::AtomicStore { it.value(first_value)?.ty() } else { it.result()? };
    if !matches!(shape(it.site, ty), Some((Scalar::Int(_) | Scalar::Float(_), _))) {
        return Err(it.mistake("works on numbers"));
    }
    let mut order = vec![atomic_scope(it.integer(1)?, it.integer(2)?)];
    for position in 2..first_value {
        order.push(atomic_semantics(it.integer(position)?));
    }
    let values = it.values().skip(first_value).map(|value| conform(value, ty));
    let one = || vec![it.site.constant(ty, 1)];
    Ok((
        ty,
        match op {
            Op::AtomicIIncrement => Work::Atomic(Op::AtomicIAdd, order, one()),
            Op::AtomicIDecrement => Work::Atomic(Op::AtomicISub, order, one()),
            _ => Work::Atomic(op, order, values.collect::<Result<_>>()?),
        },
    ))
}

/// `spell` has left the size of the stride's unit as the last operand.
fn matrix<'e>(it: Instance<'e, '_>, opcode: Opcode) -> Result<(TypeId, Work<'e>)> {
    let is_store = opcode == Opcode::CooperativeMatrixStoreKHR;
    let matrix = if is_store { it.value(1)?.ty() } else { it.result()? };
    let element =
        matrix_element(it.site, matrix).ok_or_else(|| it.mistake("needs a cooperative matrix"))?;
    let (size, at) = (it.site.scalar_of(element).bytes(), 2 + usize::from(is_store));
    let unit = it.literal(it.operands.len() - 1).unwrap_or(size);
    let stride = resize(it.integer(at)?, Scalar::I64);
    let stride = if unit == size { stride } else { stride * unit / size };
    let operands = [&it.operands[1..at], &[OpaqueOperand::Value(stride.value)]].concat();
    Ok((element, Work::Matrix(opcode, operands)))
}
