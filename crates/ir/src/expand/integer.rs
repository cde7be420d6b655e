//! Integer arithmetic, bit fields and dot products.

use super::Expr;
use super::convert::{bitcast, resize, resize_signed};
use crate::{Op, Scalar};

/// All ones where `x` is negative, and else zero.
fn sign_mask(x: Expr) -> Expr {
    x.signed_shr(x.width() - 1)
}

pub fn abs(x: Expr) -> Expr {
    x.binary(Op::SMax, -x)
}

pub fn clamp_signed(x: Expr, least: i32, greatest: i32) -> Expr {
    x.binary(Op::SMax, least).binary(Op::SMin, greatest)
}

/// The remainder with the sign of the divisor.
pub fn modulo<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let remainder = a.binary(Op::SRem, b);
    remainder.unless(!remainder.equals(0) & (remainder ^ b).signed_lt(0), remainder + b)
}

pub fn lowest_bit(x: Expr) -> Expr {
    (x & -x).op(Op::FindUMsb, &[])
}

pub fn highest_signed_bit(x: Expr) -> Expr {
    (x ^ sign_mask(x)).op(Op::FindUMsb, &[])
}

pub fn add_with_carry<'e>(a: Expr<'e>, b: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    let sum = a + b;
    (sum, a.literal(0).unless(sum.lt(a), 1))
}

pub fn subtract_with_borrow<'e>(a: Expr<'e>, b: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    (a - b, a.literal(0).unless(a.lt(b), 1))
}

/// The low and the high half of the product.
pub fn unsigned_product<'e>(a: Expr<'e>, b: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    if a.width() < 64 {
        return widened_product(a, b, resize);
    }
    let halves = |x: Expr<'e>| (x & u32::MAX, x >> 32);
    let ((a_low, a_high), (b_low, b_high)) = (halves(a), halves(b));
    let (middle, carry) = halves(a_high * b_low + ((a_low * b_low) >> 32));
    (a * b, a_high * b_high + carry + ((a_low * b_high + middle) >> 32))
}

pub fn signed_product<'e>(a: Expr<'e>, b: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    if a.width() < 64 {
        return widened_product(a, b, resize_signed);
    }
    let (low, high) = unsigned_product(a, b);
    (low, high - (sign_mask(a) & b) - (sign_mask(b) & a))
}

type Extend = fn(Expr, Scalar) -> Expr;

fn widened_product<'e>(a: Expr<'e>, b: Expr<'e>, extend: Extend) -> (Expr<'e>, Expr<'e>) {
    let wide = Scalar::Int(2 * a.width() as u8);
    (a * b, resize((extend(a, wide) * extend(b, wide)) >> a.width(), a.scalar()))
}

/// A valid field can call for a shift by the whole width, which would count as undefined.
fn shift_count(count: Expr) -> Expr {
    count & (count.width() - 1)
}

/// The lowest `count` bits set.
fn low_bits(count: Expr) -> Expr {
    ((count.literal(1) << shift_count(count)) - 1).unless(count.ge(count.width()), -1)
}

pub fn insert_field<'e>(
    base: Expr<'e>,
    field: Expr<'e>,
    offset: Expr<'e>,
    count: Expr<'e>,
) -> Expr<'e> {
    let offset = shift_count(resize(offset, base.scalar()));
    let mask = low_bits(resize(count, base.scalar())) << offset;
    (base & !mask) | ((field << offset) & mask)
}

pub fn unsigned_field<'e>(base: Expr<'e>, offset: Expr<'e>, count: Expr<'e>) -> Expr<'e> {
    let [offset, count] = [offset, count].map(|x| resize(x, base.scalar()));
    (base >> shift_count(offset)) & low_bits(count)
}

pub fn signed_field<'e>(base: Expr<'e>, offset: Expr<'e>, count: Expr<'e>) -> Expr<'e> {
    let [offset, count] = [offset, count].map(|x| resize(x, base.scalar()));
    let at_top = base << shift_count(-(offset + count));
    at_top.signed_shr(shift_count(-count)).unless(count.equals(0), 0)
}

/// `SDot`, `UDot` or `SUDot`, as the primitive for bytes says. A scalar holds four bytes.
pub fn dot<'e>(of_bytes: Op, a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let (site, to) = (a.site, a.site.result_scalar());
    let extend_a: Extend = if of_bytes == Op::DotU8 { resize } else { resize_signed };
    let extend_b: Extend = if of_bytes == Op::DotS8 { resize_signed } else { resize };
    if !a.is_vector() || (a.count(), a.width()) == (4, 8) {
        let word = site.vector_type(Scalar::I32, 1);
        let [a, b] = [a, b].map(|x| if x.is_vector() { bitcast(x, word) } else { x });
        return extend_a(a.binary(of_bytes, b), to);
    }
    (extend_a(a, to) * extend_b(b, to)).reduce(|sum, product| sum + product)
}

pub fn saturating_add<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    a + b.binary(Op::UMin, !a)
}

pub fn signed_saturating_add<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    let sum = a + b;
    let overflow = ((sum ^ a) & (sum ^ b)).signed_lt(0);
    sum.unless(overflow, sign_mask(a) ^ (a.scalar().mask() >> 1))
}
