//! The functions of integers that need twice their width.

use spirula_base::Result;
use spirula_ir::expand::Expr;
use spirula_ir::expand::convert::resize;
use spirula_ir::expand::integer::{
    add_with_carry, saturating_add, signed_product, unsigned_product,
};

use crate::operands::{Instance, conform, is_integer};

pub fn saturating_multiply_add<'e>(x: Expr<'e>, y: Expr<'e>, z: Expr<'e>) -> Expr<'e> {
    let (low, high) = unsigned_product(x, y);
    saturating_add(low, z).unless(!high.equals(0), -1)
}

pub fn signed_saturating_multiply_add<'e>(x: Expr<'e>, y: Expr<'e>, z: Expr<'e>) -> Expr<'e> {
    let sign = |it: Expr<'e>| it.signed_shr(it.width() - 1);
    let (low, high) = signed_product(x, y);
    let (low, carry) = add_with_carry(low, z);
    let high = high + sign(z) + carry;
    low.unless(!high.equals(sign(low)), sign(high) ^ (x.scalar().mask() >> 1))
}

pub fn upsample<'e>(it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (high, whole) = (it.numbers(0, is_integer)?, it.result_integer()?);
    let low = conform(it.value(1)?, high.ty())?;
    if whole.bits() != 2 * high.width() {
        return Err(it.mistake("gives integers of twice the width"));
    }
    Ok((resize(high, whole) << high.width()) | resize(low, whole))
}
