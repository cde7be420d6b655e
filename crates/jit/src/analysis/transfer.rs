//! The shape of a lane-wise operation's result, from the shapes of its operands.

use spirula_ir::op::Formats;
use spirula_ir::{Op, Scalar};

use super::Shape;

pub fn shape_of(op: Op, result: Scalar, operands: &[&Shape]) -> Shape {
    let lanes = operands[0].lanes();
    if operands.iter().all(|operand| operand.constants().is_some()) {
        let formats = Formats { result, operand: operands[0].scalar() };
        return Shape::constant(result, lanes, |lane| {
            let bits = [0, 1, 2]
                .map(|index| operands.get(index).map_or(0, |operand| operand.offset(lane)));
            op.evaluate(formats, bits).expect("the operation is lane-wise")
        });
    }
    let known = match *operands {
        [a] => unary(op, result, a),
        [a, b] if op.row().commutative && a.constants().is_some() => binary(op, b, a),
        [a, b] => binary(op, a, b),
        [condition, a, b] if op == Op::Select => Some(select(condition, a, b)),
        _ => None,
    };
    let mut shape =
        known.unwrap_or_else(|| Shape::function_of(result, lanes, operands.iter().copied()));
    shape.invariant =
        shape.constants().is_some() || operands.iter().all(|operand| operand.invariant);
    shape
}

fn unary(op: Op, result: Scalar, a: &Shape) -> Option<Shape> {
    let (Scalar::Int(to), Scalar::Int(from), Op::UConvert | Op::SConvert | Op::Bitcast) =
        (result, a.scalar(), op)
    else {
        return None;
    };
    let aligned = a.aligned();
    Some(if to <= from {
        Shape::new(result, a.lanes(), aligned, |lane| (a.leader(lane), a.offset(lane)))
    } else {
        Shape::new(result, a.lanes(), aligned, |lane| {
            (a.above(lane, aligned), a.below(lane, aligned))
        })
    })
}

fn binary(op: Op, a: &Shape, b: &Shape) -> Option<Shape> {
    let (scalar, lanes) = (a.scalar(), a.lanes());
    let sum = |combine: fn(u64, u64) -> u64| {
        let lane =
            |lane| ((a.leader(lane), b.leader(lane)), combine(a.offset(lane), b.offset(lane)));
        Shape::new(scalar, lanes, a.aligned().min(b.aligned()), lane)
    };
    let shift = |count: u64| count as u32 % scalar.bits();
    Some(match (op, b.uniform_constant()) {
        (Op::IAdd, _) => sum(u64::wrapping_add),
        (Op::ISub, _) => sum(u64::wrapping_sub),
        (Op::IMul, _) => product(a, b),
        (Op::ShiftLeftLogical, Some(count)) => {
            product(a, &Shape::constant(scalar, lanes, |_| 1 << shift(count)))
        }
        (Op::ShiftRightLogical | Op::ShiftRightArithmetic, Some(count)) => {
            quotient(a, 1 << shift(count))
        }
        (Op::UDiv, Some(divisor @ 1..)) => quotient(a, divisor),
        (Op::UMod, Some(divisor @ 1..)) => remainder(a, divisor),
        (Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor, _) => bitwise(op, a, b.constants()?),
        (Op::ULessThan | Op::SLessThan, _) => {
            comparison(a, b, b.trailing_zeros(), a.trailing_ones())
        }
        (Op::ULessThanEqual | Op::SLessThanEqual, _) => {
            comparison(a, b, b.trailing_ones(), a.trailing_zeros())
        }
        (Op::LogicalAnd, Some(0)) | (Op::LogicalOr, Some(1)) => b.clone(),
        _ => return None,
    })
}

fn product(a: &Shape, b: &Shape) -> Shape {
    let (scalar, lanes) = (a.scalar(), a.lanes());
    match b.constants() {
        Some(factors) => Shape::new(scalar, lanes, a.aligned() + b.trailing_zeros(), |lane| {
            ((a.leader(lane), factors[lane]), a.offset(lane).wrapping_mul(factors[lane]))
        }),
        None => Shape::new(scalar, lanes, a.trailing_zeros() + b.trailing_zeros(), |lane| {
            ((a.identity(lane), b.identity(lane)), 0)
        }),
    }
}

/// Low bits that both the bases and the divisor lack cannot carry into a quotient.
fn quotient(a: &Shape, divisor: u64) -> Shape {
    let (aligned, bits) = (a.aligned(), divisor.trailing_zeros().min(a.aligned()));
    if divisor == 1 << bits {
        Shape::new(a.scalar(), a.lanes(), aligned - bits, |lane| {
            (a.above(lane, aligned), a.below(lane, aligned) >> bits)
        })
    } else {
        Shape::new(a.scalar(), a.lanes(), 0, |lane| (a.above(lane, bits), 0))
    }
}

fn remainder(a: &Shape, divisor: u64) -> Shape {
    let bits = divisor.trailing_zeros().min(a.aligned());
    let aligned = if divisor == 1 << bits { a.scalar().bits() } else { bits };
    Shape::new(a.scalar(), a.lanes(), aligned, |lane| (a.above(lane, bits), a.below(lane, bits)))
}

/// The aligned low bits are known, and those above depend only on each other.
fn bitwise(op: Op, a: &Shape, masks: &[u64]) -> Shape {
    let (scalar, low) = (a.scalar(), a.aligned());
    let cleared = op == Op::BitwiseAnd && masks.iter().all(|mask| mask >> low == 0);
    Shape::new(scalar, a.lanes(), if cleared { scalar.bits() } else { low }, |lane| {
        let operands = [a.below(lane, low), masks[lane] & ((1 << low) - 1), 0];
        let bits = op.evaluate(Formats { result: scalar, operand: scalar }, operands);
        ((a.above(lane, low), masks[lane] >> low), bits.expect("the operation is lane-wise"))
    })
}

/// Against a round bound, the low bits of one side do not matter: `id < 256` is uniform in a batch.
fn comparison(a: &Shape, b: &Shape, idle_in_a: u32, idle_in_b: u32) -> Shape {
    let idle = |side: &Shape, bits: u32| bits.min(side.aligned()).min(side.scalar().bits() - 1);
    let (in_a, in_b) =
        if a.is_uniform() { (0, idle(b, idle_in_b)) } else { (idle(a, idle_in_a), 0) };
    Shape::new(Scalar::Bool, a.lanes(), 0, |lane| ((a.above(lane, in_a), b.above(lane, in_b)), 0))
}

fn select(condition: &Shape, a: &Shape, b: &Shape) -> Shape {
    match condition.uniform_constant() {
        Some(0) => b.clone(),
        Some(_) => a.clone(),
        None => a.meet(b).split_by(condition),
    }
}
