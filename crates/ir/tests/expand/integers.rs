//! Integer operations, against arithmetic in `i128`.

use rand::Rng;
use spirula_ir::{Op, Scalar};

use crate::formula::{example, uniform};
use crate::samples::*;

/// An operand, read both ways.
#[derive(Clone, Copy, Debug)]
struct Int {
    unsigned: i128,
    signed: i128,
}

fn int(width: u32, bits: u64) -> Int {
    let scalar = Scalar::Int(width as u8);
    Int { unsigned: (bits & scalar.mask()).into(), signed: scalar.signed(bits).into() }
}

fn wrap(width: u32, value: i128) -> u64 {
    value as u64 & Scalar::Int(width as u8).mask()
}

fn highest_bit(value: i128) -> i128 {
    value.checked_ilog2().map_or(-1, i128::from)
}

#[test]
fn functions_of_one_integer_follow_their_definitions() {
    type Model = fn(i128) -> i128;
    let functions: [(Op, Model); 6] = [
        (Op::SNegate, |a| -a),
        (Op::Not, |a| !a),
        (Op::SAbs, i128::abs),
        (Op::SSign, i128::signum),
        (Op::FindILsb, |a| if a == 0 { -1 } else { a.trailing_zeros().into() }),
        (Op::FindSMsb, |a| highest_bit(if a < 0 { !a } else { a })),
    ];
    for ((op, model), width) in
        functions.into_iter().flat_map(|function| WIDTHS.map(|width| (function, width)))
    {
        let mut formula = uniform(op, format!("i{width}"), 1).formula();
        for a in integers(width, 500) {
            assert_eq!(
                formula.bits(&[a]),
                [wrap(width, model(int(width, a).signed))],
                "{op}({a}) in i{width}"
            );
        }
    }
}

#[test]
fn functions_of_two_integers_follow_their_definitions() {
    /// A result of two members has the second above the first.
    type Model = fn(Int, Int, u32) -> i128;
    let functions: [(Op, &str, Model); 9] = [
        (Op::UGreaterThan, "bool", |a, b, _| (a.unsigned > b.unsigned).into()),
        (Op::UGreaterThanEqual, "bool", |a, b, _| (a.unsigned >= b.unsigned).into()),
        (Op::SGreaterThan, "bool", |a, b, _| (a.signed > b.signed).into()),
        (Op::SGreaterThanEqual, "bool", |a, b, _| (a.signed >= b.signed).into()),
        (
            Op::SMod,
            "T",
            |Int { signed: a, .. }, Int { signed: b, .. }, _| {
                if b == 0 { a } else { (a % b + b) % b }
            },
        ),
        (Op::IAddCarry, "T,T", |a, b, _| a.unsigned + b.unsigned),
        (Op::ISubBorrow, "T,T", |a, b, width| (a.unsigned - b.unsigned).rem_euclid(2 << width)),
        (Op::UMulExtended, "T,T", |a, b, _| a.unsigned.wrapping_mul(b.unsigned)),
        (Op::SMulExtended, "T,T", |a, b, _| a.signed * b.signed),
    ];
    for (op, result, model) in functions {
        for width in WIDTHS {
            let mut formula =
                example(op, &format!("T T -> {result}").replace('T', &format!("u{width}")))
                    .formula();
            for [a, b] in pairs(&integers(width, 80)) {
                let whole = model(int(width, a), int(width, b), width);
                let expected = [whole, whole >> width].map(|member| wrap(width, member));
                assert_eq!(
                    formula.bits(&[a, b]),
                    expected[..result.split(',').count()],
                    "{op}({a}, {b})"
                );
            }
        }
    }
}

#[test]
fn clamps_read_their_own_signedness() {
    let run = |op, operands: [f64; 3]| uniform(op, "u16", 3).formula().number(&operands);
    assert_eq!([-9.0, 0.0, 9.0].map(|x| run(Op::SClamp, [x, -2.0, 5.0])), [-2.0, 0.0, 5.0]);
    assert_eq!([-9.0, 0.0, 3.0].map(|x| run(Op::UClamp, [x, 2.0, 5.0])), [5.0, 2.0, 3.0]);
}

#[test]
fn every_bit_field_is_read_and_written() {
    for width in WIDTHS {
        let formula = |op, base: &str| {
            example(op, &format!("{base} u8 i32 -> T").replace('T', &format!("i{width}"))).formula()
        };
        let mut insert = formula(Op::BitFieldInsert, "T T");
        let [mut unsigned, mut signed] =
            [Op::BitFieldUExtract, Op::BitFieldSExtract].map(|op| formula(op, "T"));
        let mut rng = rng();
        for offset in 0..=u64::from(width) {
            for count in 0..=u64::from(width) - offset {
                let (base, new): (u64, u64) = rng.random();
                let field_of = |bits| (i128::from(bits) >> offset) % (1 << count);
                let field = field_of(base);
                assert_eq!(unsigned.bits(&[base, offset, count]), [wrap(width, field)]);
                let extended = if 2 * field >= 1 << count { field - (1 << count) } else { field };
                assert_eq!(signed.bits(&[base, offset, count]), [wrap(width, extended)]);
                let replaced =
                    i128::from(base) + ((i128::from(new) % (1 << count) - field) << offset);
                assert_eq!(insert.bits(&[base, new, offset, count]), [wrap(width, replaced)]);
            }
        }
    }
}

#[test]
fn dot_products_extend_each_side_and_saturate() {
    let shapes = [
        (8, 4, 8),
        (8, 4, 16),
        (8, 4, 32),
        (8, 4, 64),
        (8, 3, 32),
        (16, 2, 32),
        (16, 4, 64),
        (32, 3, 32),
        (64, 2, 64),
    ];
    for (plain, saturating, signed) in [
        (Op::SDot, Op::SDotAccSat, [true, true]),
        (Op::UDot, Op::UDotAccSat, [false, false]),
        (Op::SUDot, Op::SUDotAccSat, [true, false]),
    ] {
        let read = |side: usize, width, bits| {
            if signed[side] { int(width, bits).signed } else { int(width, bits).unsigned }
        };
        for (width, count, total) in shapes {
            let vectors = format!("u{width}x{count} ").repeat(2);
            let mut dot = example(plain, &format!("{vectors} -> u{total}")).formula();
            let mut accumulate =
                example(saturating, &format!("{vectors} u{total} -> u{total}")).formula();
            let mut packed =
                example(plain, &format!("u32 i32 -> u{total}")).literals(&[0]).formula();
            let least = if signed[0] { -1 << (total - 1) } else { 0 };
            let range = least..=least + (1 << total) - 1;
            for (operands, &sum) in
                integers(width, 1000).windows(2 * count).zip(integers(total, 13).iter().cycle())
            {
                let (a, b) = operands.split_at(count);
                let products = a
                    .iter()
                    .zip(b)
                    .map(|(&a, &b)| read(0, width, a).wrapping_mul(read(1, width, b)));
                let exact = products.fold(0, i128::wrapping_add);
                assert_eq!(dot.bits(operands), [wrap(total, exact)], "{plain} {operands:?}");
                if range.contains(&exact) {
                    let saturated =
                        (exact + read(0, total, sum)).clamp(*range.start(), *range.end());
                    assert_eq!(
                        accumulate.bits(&[operands, &[sum]].concat()),
                        [wrap(total, saturated)]
                    );
                }
                if (width, count) == (8, 4) {
                    let words = [a, b]
                        .map(|bytes| bytes.iter().rev().fold(0, |word, byte| word << 8 | byte));
                    assert_eq!(packed.bits(&words), [wrap(total, exact)]);
                }
            }
        }
    }
}

#[test]
fn booleans_combine() {
    let [mut any, mut all] = [Op::Any, Op::All].map(|op| example(op, "boolx3 -> bool").formula());
    let mut equal = uniform(Op::LogicalEqual, "bool", 2).formula();
    for set in 0..8 {
        let vector = [set & 1, set >> 1 & 1, set >> 2];
        assert_eq!(
            [any.bits(&vector)[0], all.bits(&vector)[0]],
            [set != 0, set == 7].map(u64::from)
        );
        assert_eq!(equal.bits(&vector[..2]), [u64::from(vector[0] == vector[1])]);
    }
}
