//! Calls, private globals, composites, signs and switches.

use spirula_base::FloatFormat;
use spirula_ir::*;
use spirula_spirv::{MemoryAccess, Scope, StorageClass};

use super::code::{block, global, go_on};
use super::*;

#[test]
fn invocations_are_together_again_after_an_early_return() {
    let expected = [[7, 7, 7, 5, 5, 5, 5, 5], [8; 8]];
    let program = check(&expected, |c| {
        let function = c.function(|c, lane| {
            let early = c.test(Op::ULessThan, lane, 3);
            c.when(early, |c| Exit::Return(Some(c.u32(7))));
            Exit::Return(Some(c.together(1)))
        });
        let lane = c.lane();
        let result = c.call(function, lane);
        c.output(0, result);
        let all = c.together(1);
        c.output(1, all);
    });
    assert_eq!(outline(&program), "if()");
}

#[test]
fn a_callee_returns_zero_from_unreachable_code() {
    check(&[[0; 8]], |c| {
        let function = c.function(|_, _| Exit::Unreachable);
        let lane = c.lane();
        let result = c.call(function, lane);
        c.output(0, result);
    });
}

#[test]
fn a_private_global_keeps_its_value_between_calls_and_a_variable_does_not() {
    let program = check(&[lanes(|lane| 10 + 2 * lane)], |c| {
        let word = c.word;
        let total = global(c.context, StorageClass::Private, word);
        c.context.globals[total].initializer = c.u32(10).constant();
        let add = c.function(|c, amount| {
            let fresh = c.variable(word);
            c.update(fresh, Op::IAdd, amount);
            let amount = c.load(fresh);
            c.update(Value::Global(total), Op::IAdd, amount);
            Exit::Return(Some(amount))
        });
        let lane = c.lane();
        c.count(2, Hint::DontUnroll, |c, _, _| _ = c.call(add, lane));
        c.output_contents(0, Value::Global(total));
    });
    assert!(operations(&program, Op::Variable).is_empty());
}

#[test]
fn signed_vectors_become_unsigned_scalars_without_casts() {
    let expected = [lanes(|lane| lane.wrapping_sub(4) | 0x8000_0000), [u32::MAX - 1; 8]];
    let program = check(&expected, |c| {
        let int = c.context.types.intern(Type::Int { bits: 32, signed: true });
        let (word, pair) = (c.word, c.context.types.vector(int, 2));
        let (lane, four) = (c.lane(), c.constant(pair, 4));
        let (lane, least) = (c.op(Op::Bitcast, int, &[lane]), c.constant(int, 0x8000_0000));
        let vector = c.op(Op::CompositeConstruct, pair, &[lane, lane]);
        let two = c.constant(int, 2);
        let vector = c.operation(Operation::new(Op::CompositeInsert, &[two, vector], &[1]), pair);
        let difference = c.math(Op::ISub, vector, four);
        let [x, y] = [0, 1].map(|index| c.extract(difference, index));
        for (row, value) in [(0, c.math(Op::BitwiseOr, x, least)), (1, y)] {
            let value = c.op(Op::Bitcast, word, &[value]);
            c.output(row, value);
        }
    });
    assert!(operations(&program, Op::Bitcast).is_empty());
}

#[test]
fn a_row_major_matrix_is_loaded_in_address_order_with_true_alignments() {
    let program = check(&[[1000; 8], [1004; 8], [1001; 8], [1005; 8]], |c| {
        let (word, float) = (c.word, c.context.types.intern(Type::Float(FloatFormat::F32)));
        let column = c.context.types.vector(float, 2);
        let matrix = c.context.types.intern(Type::Matrix { column, count: Size::Fixed(2) });
        let layout = MatrixLayout { stride: 16, row_major: true };
        let buffer = block(c.context, StorageClass::StorageBuffer, matrix, Some(layout));
        let load = Operation::new(Op::Load, &[c.at(buffer, &[0])], &[MemoryAccess::Aligned.0, 16]);
        let value = c.operation(load, matrix);
        for row in 0..4 {
            let column = c.extract(value, row / 2);
            let element = c.extract(column, row % 2);
            let bits = c.op(Op::Bitcast, word, &[element]);
            c.output(row, bits);
        }
    });
    let alignments: Vec<_> = operations(&program, Op::Load).iter().map(|l| l.literals[1]).collect();
    assert_eq!(alignments, [16, 4, 16, 4]);
    assert!(operations(&program, Op::AccessChain)[..4].iter().all(|c| c.arguments.len() == 4));
}

#[test]
fn an_initializer_becomes_stores_of_what_is_not_zero() {
    let program = check(&[[0, 6, 0, 9, 0, 0, 0, 0]], |c| {
        let (array, parts) = (c.array(4), [0, 6, 0, 9].map(|part| c.u32(part)));
        let initializer = c.op(Op::CompositeConstruct, array, &parts);
        let pointer = c.context.types.pointer(StorageClass::Function, array);
        let (table, lane) = (c.op(Op::Variable, pointer, &[initializer]), c.lane());
        let element = c.at(table, &[lane]);
        c.output_contents(0, element);
    });
    assert_eq!(operations(&program, Op::Store).len(), 3);
}

#[test]
fn ballots_and_printed_vectors_stay_whole() {
    let program = check(&[[0b111; 8]], |c| {
        let word = c.word;
        let four = c.context.types.vector(word, 4);
        let arguments = [c.u32(Scope::Subgroup.0), c.lane_is_below(3)];
        let ballot = c.op(Op::GroupNonUniformBallot, four, &arguments);
        let low = c.extract(ballot, 0);
        c.output(0, low);
        c.context.strings.push("%v4u".into());
        let (never, ones) = (c.test(Op::IEqual, low, 0), c.constant(four, 1));
        c.when(never, |c| {
            c.add(Kind::Operation(Operation::new(Op::DebugPrintf, &[ones], &[0])), &[]);
            go_on()
        });
    });
    assert_eq!(operations(&program, Op::CompositeExtract).len(), 1);
    assert_eq!(operations(&program, Op::CompositeConstruct)[0].arguments.len(), 4);
}

#[test]
fn a_switch_keeps_each_case_together_and_nests_little() {
    // Case `k` takes `k` and `k + 300`. Lanes 0 and 3 share one, as do 1 and 4, and 2 and 5.
    let program = check(&[[2, 102, 202, 2, 102, 202, 2000, 2000]], |c| {
        let arm = |c: &mut Code, op, operand: u32| {
            c.nested(|c| {
                let count = c.together(1);
                Exit::Yield([c.math(op, count, operand)][..].into())
            })
        };
        let case =
            |k: u32| Case { values: vec![k.into(), (k + 300).into()], body: arm(c, Op::IAdd, k) };
        let cases = (0..300).map(case).collect();
        let (default, lane, word) = (arm(c, Op::IMul, 1000), c.lane(), c.word);
        let selector = c.math(Op::IMul, lane, 100);
        let result = c.add(Kind::Switch { selector, cases, default }, &[word])[0];
        c.output(0, result);
    });
    assert!(!outline(&program).contains(&"if(".repeat(10)));
}
