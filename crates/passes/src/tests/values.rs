//! Promotion, simplification of operations, and dead values.

use spirula_ir::op::Formats;
use spirula_ir::*;

use super::code::go_on;
use super::*;

#[test]
fn a_loop_carries_only_the_leaves_that_it_changes() {
    let program = check(&[lanes(|lane| lane), [10; 8]], |c| {
        let array = c.array(3);
        let (array, lane, five) = (c.variable(array), c.lane(), c.five());
        let [kept, sum, unread] = [0, 1, 2].map(|index| c.at(array, &[index]));
        c.store(kept, lane);
        c.count(five, Hint::None, |c, index, _| {
            c.update(sum, Op::IAdd, index);
            c.update(unread, Op::IAdd, lane);
            c.update(kept, Op::IAdd, 0);
        });
        c.output_contents(0, kept);
        c.output_contents(1, sum);
    });
    let mut loops = instructions(&program);
    loops.retain(|instruction| matches!(instruction.kind, Kind::Loop { .. }));
    assert_eq!((tree::parameters(&loops[0].kind).len(), loops[0].results.len()), (2, 1));
    assert!(operations(&program, Op::Variable).is_empty());
}

#[test]
fn an_index_outside_a_variable_keeps_it_in_memory() {
    for index in [2, u32::MAX] {
        let program = check(&[[0; 8]], |c| {
            let array = c.array(2);
            let array = c.variable(array);
            let outside = c.at(array, &[index]);
            c.store(outside, 9);
            c.output_contents(0, outside);
        });
        assert_eq!(operations(&program, Op::Variable).len(), 1);
    }
}

#[test]
fn a_variable_that_is_only_written_goes_with_its_loop() {
    let program = check(&[], |c| {
        let array = c.array(8);
        let (array, lane) = (c.variable(array), c.lane());
        c.count(1_000, Hint::None, |c, _, _| {
            let (element, count) = (c.at(array, &[lane]), c.together(1));
            c.store(element, count);
        });
    });
    assert!(instructions(&program).is_empty());
}

#[test]
fn sums_that_differ_by_a_constant_share_a_root() {
    let expected = [0, 136, 4].map(|offset| lanes(|lane| 17 * lane + 5 + offset));
    let program = check(&expected, |c| {
        for (row, (before, after)) in (0..).zip([(0, 0), (8, 0), (1, 13)]) {
            let (lane, five) = (c.lane(), c.five());
            let index = c.math(Op::IAdd, before, lane);
            let index = c.math(Op::IMul, 17, index);
            let rest = c.math(Op::ISub, five, after);
            let index = c.math(Op::IAdd, rest, index);
            c.output(row, index);
        }
    });
    let stored = |row: usize| operations(&program, Op::Store)[row].arguments[1];
    let definition = |row| {
        let mut all = instructions(&program).into_iter();
        let found = all.find(|i| i.results.first().copied() == stored(row).local()).unwrap();
        found.kind.operands().collect::<Vec<_>>()
    };
    for (row, offset) in [(1, 136), (2, 4)] {
        assert_eq!(definition(row)[0], stored(0));
        assert_eq!(definition(row)[1].bits(&program.module.context), Some(offset));
    }
    for op in [Op::IMul, Op::Load, Op::LocalInvocationIndex] {
        assert_eq!(operations(&program, op).len(), 1, "{op}");
    }
}

/// Each pair of operations on edge cases, against the table's meanings.
#[test]
fn identities_hold_at_the_edges() {
    use Op::*;
    let ops = [IAdd, ISub, IMul, UDiv, UMod, SDiv, UMin, UMax, SMin, SMax, BitwiseAnd, BitwiseOr];
    let ops = [&ops[..], &[BitwiseXor, ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic]];
    let constants = [0, 1, 4, 31, 32, 0x7fff_ffff, 0x8000_0000, u32::MAX];
    let formats = Formats { result: Scalar::I32, operand: Scalar::I32 };
    let model =
        |op: Op, a: u32, b: u32| op.evaluate(formats, [a.into(), b.into(), 0]).unwrap() as u32;
    let input = |lane: u32| (1000 + lane).wrapping_mul(0x2468_ace1);
    for op in ops.concat() {
        for (first, a) in [op, IAdd].into_iter().flat_map(|op| constants.map(|a| (op, a))) {
            let expected = constants.map(|b| lanes(|l| model(op, model(first, input(l), a), b)));
            let mut program = Code::kernel(|c| {
                let slot = c.slot(0);
                let x = c.load(slot);
                let x = c.math(IMul, x, 0x2468_ace1);
                let x = c.math(first, x, a);
                for (row, b) in (0..).zip(constants) {
                    let result = c.math(op, x, b);
                    c.output(row, result);
                }
            });
            flatten(&mut program);
            crate::optimize(&mut program);
            assert_eq!(results(&program), expected.concat(), "{first} {a}, then {op}");
        }
    }
}

#[test]
fn adding_a_float_zero_is_not_dropped() {
    check(&[[0; 8]], |c| {
        let (word, float) = (c.word, c.context.types.of(Scalar::F32));
        let five = c.five();
        let sign = c.math(Op::ShiftLeftLogical, five, 31);
        let (minus_zero, zero) = (c.op(Op::Bitcast, float, &[sign]), c.constant(float, 0));
        let sum = c.math(Op::FAdd, minus_zero, zero);
        let bits = c.op(Op::Bitcast, word, &[sum]);
        c.output(0, bits);
    });
}

#[test]
fn tangled_operations_and_buffer_loads_are_not_merged() {
    check(&[[8; 8], [3, 3, 3, 1011, 1012, 1013, 1014, 1015], lanes(|lane| 1018 + lane)], |c| {
        let (all, few, slot) = (c.together(1), c.lane_is_below(3), c.slot(2));
        c.output(0, all);
        c.when(few, |c| {
            let some = c.together(1);
            c.output(1, some);
            go_on()
        });
        c.update(slot, Op::IAdd, 1);
        c.update(slot, Op::IAdd, 1);
    });
}

#[test]
fn a_cheap_choice_becomes_a_select() {
    let program = check(&[[6, 6, 0, 0, 0, 0, 0, 0]], |c| {
        let (result, few) = (c.variable(c.word), c.lane_is_below(2));
        c.when(few, |c| {
            let five = c.five();
            let six = c.math(Op::IAdd, five, 1);
            c.store(result, six);
            go_on()
        });
        c.output_contents(0, result);
    });
    assert_eq!((outline(&program), operations(&program, Op::Select).len()), (String::new(), 1));
}

#[test]
fn quotients_and_remainders_of_a_local_index_share_their_roots() {
    let place = |index: u32| index / 4 * 100 + index % 4;
    let offsets = [0, 64, 128];
    let program = check(&offsets.map(|offset| lanes(|lane| place(lane + offset))), |c| {
        for (row, offset) in (0..).zip(offsets) {
            let lane = c.lane();
            let index = c.math(Op::IAdd, lane, offset);
            let [quotient, remainder] = [Op::UDiv, Op::UMod].map(|op| c.math(op, index, 4));
            let start = c.math(Op::IMul, quotient, 100);
            let place = c.math(Op::IAdd, start, remainder);
            c.output(row, place);
        }
    });
    for op in [Op::ShiftRightLogical, Op::BitwiseAnd, Op::IMul] {
        assert_eq!(operations(&program, op).len(), 1, "{op}");
    }
}

#[test]
fn a_sum_that_wraps_is_shifted_whole() {
    check(&[[0x3fff_ffff, 0x3fff_ffff, 0x3fff_ffff, 0x3fff_ffff, 0, 0, 0, 0]], |c| {
        let lane = c.lane();
        let difference = c.math(Op::ISub, lane, 4);
        let quotient = c.math(Op::UDiv, difference, 4);
        c.output(0, quotient);
    });
}

#[test]
fn a_long_chain_of_opaque_constants_is_retyped() {
    const LENGTH: u32 = 50_000;
    let link = |it| format!("const $c{it}: i32 = OpSpecConstantOp(126, $c{})\n", it - 1);
    let text = format!(
        "const $c0: i32 = spec 0 default 1 {}
         entry \"main\" @main size (1, 1, 1)
         fn @main() {{ %x: i32 = CopyObject($c{LENGTH}) return }}",
        (1..=LENGTH).map(link).collect::<String>()
    );
    let mut module = spirula_ir::Module::parse("chain", &text).unwrap();
    crate::retype::retype(&mut module, |context, ty, _| {
        context.types.scalar(ty).map(|scalar| context.types.of(scalar))
    });
    let text = module.to_string();
    assert_eq!(text.matches(": u32 = OpSpecConstantOp").count(), LENGTH as usize);
    assert!(!text.contains("i32"));
}
