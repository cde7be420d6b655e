//! Intel's sub-group shuffles and block transfers, and the copies that a group makes together.

use spirula_base::Result;
use spirula_ir::Scalar;
use spirula_ir::expand::composite::result;
use spirula_ir::expand::convert::resize;
use spirula_ir::expand::input::{invocations, lane, local_index};
use spirula_ir::expand::{Expr, subgroup};
use spirula_spirv::{Opcode, Scope, StorageClass};

use super::pointers::{is_in, scaled};
use crate::emit::repeat_while;
use crate::layout::Layout;
use crate::memory::access::Manner;
use crate::memory::{step, step_by};
use crate::operands::{Instance, conform};

/// Up and down see two values of each lane, as one row of twice the length.
pub fn shuffle<'e>(it: Instance<'e, '_>, opcode: Opcode) -> Result<Expr<'e>> {
    let (own, size, last) = (lane(it.site), it.site.target.subgroup_size, it.operands.len() - 1);
    let (first, operand) = (it.numbers(0, |_| true)?, resize(it.integer(last)?, Scalar::I32));
    let position = match opcode {
        Opcode::SubgroupShuffleINTEL => return Ok(subgroup::read(first, operand)),
        Opcode::SubgroupShuffleXorINTEL => return Ok(subgroup::read(first, own ^ operand)),
        Opcode::SubgroupShuffleDownINTEL => own + operand,
        _ => own + size - operand,
    };
    let second = conform(it.value(1)?, first.ty())?;
    let [low, high] = [first, second].map(|half| subgroup::read(half, position & (size - 1)));
    Ok(low.unless(position.ge(size), high))
}

/// The pointer to each component: the lanes' first ones come first, then their second ones.
fn places<'e>(pointer: Expr<'e>, (scalar, count): (Scalar, u32)) -> impl Iterator<Item = Expr<'e>> {
    let (site, bytes) = (pointer.site, u64::from(scalar.bytes()));
    let first = step(pointer, scaled(lane(site), bytes));
    (0..count)
        .map(move |index| step_by(first, u64::from(index * site.target.subgroup_size) * bytes))
}

pub fn read_block<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (shape, whole) = (it.result_shape()?, it.result()?);
    let ty = it.site.types().component(whole);
    Ok(result(
        it.site,
        places(it.pointer(0)?, shape).map(|place| Manner::default().load(place, ty)),
    ))
}

pub fn write_block(it: Instance) -> Result<()> {
    let value = it.numbers(1, |_| true)?;
    let places = places(it.pointer(0)?, (value.scalar(), value.count()));
    places.zip(value.components()).for_each(|(place, part)| Manner::default().store(place, part));
    Ok(())
}

/// The work-items take the elements in turn, at once. Waiting for the event is then a barrier.
pub fn copy<'e>(layout: &Layout, it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (site, ty, target, source) = (it.site, it.pointee()?, it.pointer(1)?, it.pointer(2)?);
    let [count, stride] = [it.integer(3)?, it.integer(4)?].map(|it| resize(it, Scalar::I64));
    let (first, members) = match it.integer(0)?.known() == Some(Scope::Subgroup.0.into()) {
        true => (lane(site), site.target.subgroup_size.min(invocations(site))),
        false => (local_index(site), invocations(site)),
    };
    // The stride is that of the side in global memory.
    let at = |side: Expr<'e>, index: Expr<'e>| {
        step(
            side,
            scaled(
                (index * stride).unless(is_in(side, StorageClass::Workgroup), index),
                layout.size(ty),
            ),
        )
    };
    let move_one = |[index]: [Expr<'e>; 1]| {
        let value = layout.load(at(source, index), ty, Manner::default());
        layout.store(at(target, index), value, Manner::default());
        Ok([index + members])
    };
    repeat_while([resize(first, Scalar::I64)], |[index]| index.lt(count), move_one)?;
    it.value(5)
}
