//! Checks the facts about each operation against its meaning, on random integers of eight bits.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use spirula_ir::op::Formats;
use spirula_ir::{Op, Scalar};

use super::transfer::shape_of;
use super::{Range, Shape};

const LANES: usize = 8;
const TRIALS: usize = 2000;

/// Each operation with the type of its result.
fn operations() -> impl Iterator<Item = (Op, Scalar)> {
    use Op::*;
    let arithmetic = [IAdd, ISub, IMul, UDiv, UMod, SDiv, SRem, UMin, UMax];
    let bitwise = [BitwiseAnd, BitwiseOr, BitwiseXor];
    let shifts = [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    let comparisons = [ULessThan, ULessThanEqual, SLessThan, SLessThanEqual, IEqual];
    let closed = arithmetic.into_iter().chain(bitwise).chain(shifts).map(|op| (op, Scalar::I8));
    let widening = [UConvert, SConvert].map(|op| (op, Scalar::I16));
    closed.chain(comparisons.map(|op| (op, Scalar::Bool))).chain(widening)
}

fn arity(result: Scalar) -> usize {
    if result == Scalar::I16 { 1 } else { 2 }
}

fn evaluate(op: Op, result: Scalar, a: u64, b: u64) -> u64 {
    op.evaluate(Formats { result, operand: Scalar::I8 }, [a, b, 0]).unwrap()
}

/// A shape such as kernels have, and values of that shape.
fn random_shape(dice: &mut SmallRng) -> (Shape, Vec<u64>) {
    let aligned = *[0, 1, 2, 3, 5, 8, 8].choose(dice).unwrap();
    let class_size = *[1, 4, LANES, LANES].choose(dice).unwrap();
    let step = *[0, 0, 0, 1, 1, 2, 3, 8, 255].choose(dice).unwrap();
    let start = *[0, 1, 2, 4, 7, 8, 24, 128, dice.random_range(0..256)].choose(dice).unwrap();
    let offset = |lane: usize| start + step * lane as u64;
    let bases = [(); LANES].map(|()| dice.random_range(0..256u64) << aligned);
    let values = (0..LANES).map(|lane| (bases[lane / class_size] + offset(lane)) & 0xFF);
    let shape = Shape::new(Scalar::I8, LANES, aligned, |lane| (lane / class_size, offset(lane)));
    (shape, values.collect())
}

fn describes(shape: &Shape, values: &[u64]) -> bool {
    let base = |lane: usize| values[lane].wrapping_sub(shape.offset(lane)) & shape.scalar().mask();
    (0..LANES).all(|lane| {
        base(lane) == base(shape.leader(lane)) && base(lane).trailing_zeros() >= shape.aligned()
    })
}

#[test]
fn the_shape_of_a_result_describes_it() {
    let mut dice = SmallRng::seed_from_u64(0);
    for (op, result) in operations() {
        for _ in 0..TRIALS {
            let [(a, a_values), (b, b_values)] = [(); 2].map(|()| random_shape(&mut dice));
            let shape = shape_of(op, result, &[&a, &b][..arity(result)]);
            let lanes = a_values.iter().zip(&b_values);
            let values: Vec<u64> = lanes.map(|(&a, &b)| evaluate(op, result, a, b)).collect();
            assert!(describes(&shape, &values), "{op} of {a:?} and {b:?} is not {shape:?}");
        }
    }
}

#[test]
fn the_meet_of_two_shapes_describes_both() {
    let mut dice = SmallRng::seed_from_u64(1);
    for _ in 0..10 * TRIALS {
        let [(a, a_values), (b, b_values)] = [(); 2].map(|()| random_shape(&mut dice));
        let met = a.meet(&b);
        assert!(describes(&met, &a_values) && describes(&met, &b_values), "{a:?}, {b:?}: {met:?}");
    }
}

#[test]
fn the_range_of_a_result_holds_it() {
    let mut dice = SmallRng::seed_from_u64(2);
    for (op, result) in operations() {
        for _ in 0..TRIALS {
            let ranges = [(); 2].map(|()| {
                let least = dice.random_range(0..256) >> dice.random_range(0..9);
                let spread = dice.random_range(0..256) >> dice.random_range(0..9);
                Range { least, most: (least + spread).min(0xFF) }
            });
            let range = Range::of(op, result, &ranges[..arity(result)]);
            let [some_a, some_b] =
                ranges.map(|Range { least, most }| [least, most, dice.random_range(least..=most)]);
            for (a, b) in some_a.into_iter().flat_map(|a| some_b.map(|b| (a, b))) {
                let value = evaluate(op, result, a, b);
                assert!((range.least..=range.most).contains(&value), "{op} {a} {b}: {range:?}");
            }
        }
    }
}

#[test]
fn the_parts_of_a_thread_id_stay_affine() {
    let id = Shape::new(Scalar::I32, LANES, 3, |lane| ((), lane as u64));
    let by = |op, constant| {
        shape_of(op, Scalar::I32, &[&id, &Shape::constant(Scalar::I32, LANES, |_| constant)])
    };
    assert!(by(Op::UDiv, 24).is_uniform());
    assert_eq!(by(Op::UMod, 4).constants(), Some(&[0, 1, 2, 3, 0, 1, 2, 3][..]));
    assert!(by(Op::UMod, 24).is_affine());
    assert_eq!(by(Op::IMul, 5).step(3, 0), 15);
}
