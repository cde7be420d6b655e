//! Choosing among components, and moving vectors to and from arrays of scalars.

use spirula_base::Result;
use spirula_ir::expand::Expr;
use spirula_ir::expand::composite::{construct, extract_dynamic, result};
use spirula_ir::expand::convert::{float_to_float, resize};
use spirula_ir::{Scalar, TypeId};
use spirula_spirv::FPRoundingMode as Mode;

use super::{alike, beside};
use crate::memory::access::Manner;
use crate::memory::{step, step_by};
use crate::operands::{Instance, conform, is_float, is_integer};
use crate::spell::scaled;

fn is_number(scalar: Scalar) -> bool {
    scalar != Scalar::Bool
}

pub fn select_bits<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let all = alike(it, 3, is_number)?;
    Ok(all[0].map_bits(|bits| (bits & !all[2].bits()) | (all[1].bits() & all[2].bits())))
}

/// A vector chooses by the top bit of each component, and a scalar by any bit.
pub fn select<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (all, choice) = (alike(it, 2, is_number)?, it.numbers(2, is_integer)?);
    let is_second = if choice.is_vector() { choice.signed_lt(0) } else { !choice.equals(0) };
    Ok(all[0].unless(beside(it, is_second, all[0])?, all[1]))
}

pub fn shuffle<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (site, last, first) = (it.site, it.operands.len() - 1, it.numbers(0, is_number)?);
    let (mask, mut parts) = (it.numbers(last, is_integer)?, first.components());
    if last == 2 {
        parts.extend(conform(it.value(1)?, first.ty())?.components());
    }
    let count = parts.len() as u32;
    let all = construct(site, site.vector_type(first.scalar(), count), parts);
    let chosen = mask
        .components()
        .into_iter()
        .map(|index| extract_dynamic(all, index & (count.next_power_of_two() - 1)));
    Ok(construct(site, site.vector_type(first.scalar(), mask.count()), chosen))
}

/// The pointers to `count` scalars. The offset is at `position`, counts `stride` scalars at a
/// time, and is followed by the pointer.
fn places<'e>(
    it: Instance<'e, '_>,
    position: usize,
    scalar: Scalar,
    [count, stride]: [u32; 2],
) -> Result<Vec<Expr<'e>>> {
    let (offset, bytes) = (resize(it.integer(position)?, Scalar::I64), u64::from(scalar.bytes()));
    let first = step(it.pointer(position + 1)?, scaled(offset, u64::from(stride) * bytes));
    Ok((0..count).map(|index| step_by(first, u64::from(index) * bytes)).collect())
}

fn component<'e>(it: Instance<'e, '_>) -> Result<TypeId> {
    it.result().map(|ty| it.site.types().component(ty))
}

pub fn load<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let ((scalar, count), ty) = (it.result_shape()?, component(it)?);
    let places = places(it, 0, scalar, [count; 2])?.into_iter();
    Ok(result(it.site, places.map(|place| Manner::default().load(place, ty))))
}

pub fn store(it: Instance) -> Result<()> {
    let value = it.numbers(0, is_number)?;
    let places = places(it, 1, value.scalar(), [value.count(); 2])?.into_iter();
    places.zip(value.components()).for_each(|(place, part)| Manner::default().store(place, part));
    Ok(())
}

/// The aligned forms give three components the room of four.
fn halves(count: u32, is_aligned: bool) -> [u32; 2] {
    [count, if is_aligned { count.next_power_of_two() } else { count }]
}

pub fn load_halves<'e>(it: Instance<'e, '_>, is_aligned: bool) -> Result<Expr<'e>> {
    let ((format, count), half) = (it.result_shape()?, it.site.vector_type(Scalar::F16, 1));
    if !is_float(format) {
        return Err(it.mistake("gives floats"));
    }
    let places = places(it, 0, Scalar::F16, halves(count, is_aligned))?.into_iter();
    Ok(result(
        it.site,
        places.map(|it| float_to_float(Manner::default().load(it, half), format, Mode::RTE)),
    ))
}

pub fn store_halves(it: Instance, is_aligned: bool) -> Result<()> {
    let value = float_to_float(
        it.numbers(0, is_float)?,
        Scalar::F16,
        it.literal(3).map_or(Mode::RTE, Mode),
    );
    let places = places(it, 1, Scalar::F16, halves(value.count(), is_aligned))?.into_iter();
    places.zip(value.components()).for_each(|(place, part)| Manner::default().store(place, part));
    Ok(())
}
