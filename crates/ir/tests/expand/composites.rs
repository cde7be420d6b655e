//! Operations that only move bits, and folding through expansions.

use spirula_base::ErrorKind;
use spirula_ir::{Context, Op, Operation, Value};
use spirula_spirv::MemoryAccess;

use crate::formula::{Example, example, operations, parse_type};

const FAR: u64 = 1 << 32;

/// Each example with the scalars of its operands, and those of its result.
pub fn cases() -> Vec<(Example, &'static [u64], &'static [u64])> {
    vec![
        (
            example(Op::VectorShuffle, "u8x2 u8x3 -> u8x4").literals(&[4, 0, u32::MAX, 2]),
            &[1, 2, 3, 4, 5],
            &[5, 1, 0, 3],
        ),
        (example(Op::VectorExtractDynamic, "f32x3 i8 -> f32"), &[7, 8, 9, 2], &[9]),
        (example(Op::VectorExtractDynamic, "i32x3 u64 -> i32"), &[7, 8, 9, FAR], &[0]),
        (example(Op::VectorInsertDynamic, "boolx2 bool u32 -> boolx2"), &[0, 0, 1, 1], &[0, 1]),
        (example(Op::VectorInsertDynamic, "i16x2 i16 i32 -> i16x2"), &[7, 8, 9, 2], &[7, 8]),
        (example(Op::CompositeConstruct, "i32 i32x2 i32 -> i32x4"), &[1, 2, 3, 4], &[1, 2, 3, 4]),
        (example(Op::CompositeConstructReplicateEXT, "f16x2 -> f16x2[2]"), &[1, 2], &[1, 2, 1, 2]),
        (example(Op::CopyObject, "f32x2x2 -> f32x2x2"), &[1, 2, 3, 4], &[1, 2, 3, 4]),
        (example(Op::CopyLogical, "u8,f32[2:16] -> u8,f32[2:4]"), &[1, 2, 3], &[1, 2, 3]),
        (example(Op::ExpectKHR, "u32 u32 -> u32"), &[1, 2], &[1]),
        (example(Op::Bitcast, "i32x1 -> f32"), &[7], &[7]),
        (example(Op::Bitcast, "u16 -> f16x1"), &[7], &[7]),
        (example(Op::Bitcast, "i8x4 -> f32"), &[0x81, 2, 3, 4], &[0x0403_0281]),
        (example(Op::Bitcast, "f32x2 -> i16x4"), &[0x8001_8002, 0x3_0004], &[0x8002, 0x8001, 4, 3]),
        (example(Op::Bitcast, "f16x4 -> i32x2"), &[1, 2, 3, 4], &[0x2_0001, 0x4_0003]),
        (example(Op::Bitcast, "*f32 -> u32x2"), &[3 * FAR + 8], &[8, 3]),
        (example(Op::Bitcast, "i32x2 -> *f32"), &[0x8000_0000, 3], &[3 * FAR + 0x8000_0000]),
        (example(Op::ConvertPtrToU, "*f32 -> u32"), &[FAR + 8], &[8]),
        (example(Op::ConvertPtrToU, "*f32 -> u64"), &[FAR + 8], &[FAR + 8]),
        (example(Op::ConvertUToPtr, "i32 -> *f32"), &[0x8000_0000], &[0x8000_0000]),
        (example(Op::PtrEqual, "&f32 &f32 -> bool"), &[FAR + 8, 8], &[0]),
        (example(Op::PtrNotEqual, "&f32 &f32 -> bool"), &[8, 8], &[0]),
        (example(Op::PtrDiff, "&f32x2 &f32x2 -> i16"), &[FAR + 8, FAR + 32], &[0xFFFD]),
        (example(Op::PtrDiff, "*f32 *f32 -> i64"), &[12 * FAR + 24, 0], &[FAR + 2]),
    ]
}

#[test]
fn bits_go_where_the_specification_says() {
    for (example, operands, expected) in cases() {
        assert_eq!(example.formula().bits(operands), expected, "{example:?}");
    }
}

#[test]
fn a_copy_gives_each_access_its_own_memory_operands() {
    let [aligned, available, visible] = [
        MemoryAccess::Aligned,
        MemoryAccess::MakePointerAvailable,
        MemoryAccess::MakePointerVisible,
    ]
    .map(|bit| bit.0);
    for (literals, load, store) in [
        (&[aligned | available | visible, 8][..], [aligned | visible, 8], [aligned | available, 8]),
        (
            &[aligned | available, 4, aligned | visible, 16],
            [aligned | visible, 16],
            [aligned | available, 4],
        ),
    ] {
        let module = example(Op::CopyMemory, "*f32 *f32 u32=1 u32=2 -> void")
            .literals(literals)
            .expand()
            .unwrap();
        let describe = |(access, _): (&Operation, _)| {
            (
                access.op,
                access.literals.to_vec(),
                access.arguments.last().unwrap().bits(&module.context),
            )
        };
        let accesses: Vec<_> = operations(&module).map(describe).collect();
        assert_eq!(
            accesses,
            [(Op::Load, load.into(), Some(2)), (Op::Store, store.into(), Some(1))]
        );
    }
}

#[test]
fn a_vast_composite_is_refused() {
    for (op, signature) in [
        (Op::CompositeConstructReplicateEXT, "u32 -> u32[4000000000]"),
        (Op::CopyLogical, "u32[60000:4][60000][60000] -> u32[60000:8][60000][60000]"),
    ] {
        assert_eq!(example(op, signature).expand().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn constants_fold_through_expansions() {
    let mut context = Context::default();
    let [int, boolean] = ["i32", "bool"].map(|ty| parse_type(&mut context.types, ty));
    let operands = [-7i64, 3].map(|value| Value::Constant(context.constant(int, value as u64)));
    for (op, count, ty, expected) in [
        (Op::SMod, 2, int, Some(2)),
        (Op::SNegate, 1, int, Some(7)),
        (Op::IMul, 2, int, Some(-21i64 as u64)),
        (Op::UGreaterThan, 2, boolean, Some(1)),
        (Op::SubgroupSize, 0, int, None),
        (Op::SubgroupFirstInvocationKHR, 1, int, None),
    ] {
        let expected = expected.map(|bits| context.constant(ty, bits));
        assert_eq!(
            context.evaluate(&Operation::new(op, &operands[..count], &[]), ty),
            expected,
            "{op}"
        );
    }
}
