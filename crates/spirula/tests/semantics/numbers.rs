//! Arithmetic in whole kernels. `spirula-ir` tests each expansion on many more values.

use spirula_ir::SpecValue;

use crate::assembly::{BARRIER, array_block, variable};
use crate::harness::Test;

/// Starts with the words in `%x0`, `%x1` and so on, as scalars of type `ty` that no compiler can know.
fn on_words(ty: &str, words: &[u32], declarations: &str, body: &str) -> Test {
    let load = |index| format!("%x{index} = get StorageBuffer {ty} %words %u32_0 %u32_{index}\n");
    Test::new(
        array_block("Words", ty, 4)
            + &variable("words", "StorageBuffer", "Words", 0)
            + declarations,
        (0..words.len()).map(load).collect::<String>() + body,
    )
    .bind(0, words.iter().copied())
}

fn on_floats(floats: &[f32], declarations: &str, body: &str) -> Test {
    on_words("f32", &Vec::from_iter(floats.iter().map(|x| x.to_bits())), declarations, body)
}

fn bits<const N: usize>(floats: [f32; N]) -> [u64; N] {
    floats.map(|x| x.to_bits().into())
}

/// Reports each scalar of an `f32` composite.
fn put_parts(name: &str, paths: &[&str]) -> String {
    let put = |(index, path)| {
        format!(
            "\n%{name}{index} = OpCompositeExtract %f32 %{name} {path}\nput f32 %{name}{index}\n"
        )
    };
    paths.iter().enumerate().map(put).collect()
}

#[test]
fn modf_and_frexp_store_their_second_results() {
    let cells = [("whole", "f32"), ("copy", "f32"), ("exponent", "u32")];
    on_floats(
        &[-6.5],
        &cells.map(|(name, ty)| variable(name, "Private", ty, 0)).concat(),
        "%fraction = OpExtInst %f32 %glsl Modf %x0 %whole
         %significand = OpExtInst %f32 %glsl Frexp %x0 %exponent
         OpCopyMemory %copy %whole
         put f32 %fraction\nshow Private f32 %copy\nput f32 %significand\nshow Private u32 %exponent",
    )
    .run()
    .reports(|_| bits([-0.5, -6.0, -0.8125]).into_iter().chain([3]));
}

#[test]
fn float_controls_reach_constants_and_computed_values_alike() {
    let constants = "%tenth = OpSpecConstant %f64 0.1
                     %tiny = OpSpecConstant %f64 1e-40
                     %a = OpSpecConstantOp %f32 FConvert %tenth
                     %b = OpSpecConstantOp %f32 FConvert %tiny\n";
    let body = "%c = OpFSub %f32 %f32_1 %f32_1em10
                %d = OpFConvert %f32 %tenth
                %e = OpFSub %f32 %x0 %x1
                %f = OpFMul %f32 %x2 %x0
                put f32 %a\nput f32 %b\nput f32 %c\nput f32 %d\nput f32 %e\nput f32 %f";
    let run = |modes| on_floats(&[1.0, 1e-10, 1e-40], &format!("{constants}{modes}"), body).run();
    let [tenth, tiny, one] = bits([0.1, 1e-40, 1.0]);
    run("").reports(|_| [tenth, tiny, one, tenth, one, tiny]);
    run("OpExecutionMode %main RoundingModeRTZ 32\nOpExecutionMode %main DenormFlushToZero 32")
        .reports(|_| [tenth - 1, 0, one - 1, tenth - 1, one - 1, 0]);
}

#[test]
fn a_conversion_rounds_as_it_is_decorated() {
    let (mut decorations, mut body) = (String::new(), String::new());
    for mode in ["RTE", "RTZ", "RTP", "RTN"] {
        for x in ["x0", "x1"] {
            decorations += &format!("OpDecorate %{mode}{x} FPRoundingMode {mode}\n");
            body += &format!("%{mode}{x} = OpFConvert %f16 %{x}\nput f16 %{mode}{x}\n");
        }
    }
    // Halves step by 2 from 2048, which is 0x6800.
    on_floats(&[2049.5, -2049.0], &decorations, &body)
        .run()
        .reports(|_| [0x6801, 0xE800, 0x6800, 0xE800, 0x6801, 0xE800, 0x6800, 0xE801]);
}

#[test]
fn a_product_and_a_sum_are_never_fused() {
    // The square is 1 + 2^-11 + 2^-24, whose last term `f32` loses.
    let (x, tail) = (1.0 + 2f32.powi(-12), 2f32.powi(-24));
    on_floats(
        &[x, -1.0 - 2f32.powi(-11)],
        "",
        "%square = OpFMul %f32 %x0 %x0
         %apart = OpFAdd %f32 %square %x1
         %fused = OpExtInst %f32 %glsl Fma %x0 %x0 %x1
         put f32 %apart\nput f32 %fused",
    )
    .run()
    .reports(|_| bits([0.0, tail]));
}

#[test]
fn matrices_are_lists_of_columns() {
    let body = "%left = OpCompositeConstruct %f32x2 %x0 %x1
                %right = OpCompositeConstruct %f32x2 %x2 %x3
                %m = OpCompositeConstruct %Matrix %left %right
                %turned = OpTranspose %Matrix %m
                %product = OpMatrixTimesMatrix %Matrix %m %turned
                %inverse = OpExtInst %Matrix %glsl MatrixInverse %m
                %after = OpMatrixTimesVector %f32x2 %m %left
                %before = OpVectorTimesMatrix %f32x2 %left %m"
        .to_owned()
        + &["product", "inverse"]
            .map(|name| put_parts(name, &["0 0", "0 1", "1 0", "1 1"]))
            .concat()
        + &["after", "before"].map(|name| put_parts(name, &["0", "1"])).concat();
    on_floats(&[1.0, 2.0, 3.0, 4.0], "%Matrix = OpTypeMatrix %f32x2 2", &body)
        .run()
        .reports(|_| bits([10.0, 14.0, 14.0, 20.0, -2.0, 1.0, 1.5, -0.5, 7.0, 10.0, 5.0, 11.0]));
}

#[test]
fn integer_dot_products_extend_each_side_and_saturate() {
    // The bytes are -128, -128, 127 and 1, or unsigned 128, 128, 127 and 1.
    on_words(
        "u32",
        &[0x017F_8080, 0x7FFF_FFF0],
        "",
        "%bytes = OpBitcast %i8x4 %x0
         %halves = OpBitcast %i16x2 %x0
         %a = OpSDot %i32 %x0 %x0 PackedVectorFormat4x8Bit
         %b = OpSUDot %i32 %x0 %x0 PackedVectorFormat4x8Bit
         %c = OpSDot %i32 %bytes %bytes
         %d = OpSDot %i64 %halves %halves
         %e = OpSDotAccSat %u32 %x0 %x0 %x1 PackedVectorFormat4x8Bit
         %f = OpUDotAccSat %u32 %x0 %x0 %x1 PackedVectorFormat4x8Bit
         put i32 %a\nput i32 %b\nput i32 %c\nput i64 %d\nput u32 %e\nput u32 %f",
    )
    .run()
    .reports(|_| {
        let (large, small) = (2 * 128 * 128, 127 * 127 + 1);
        let (same, mixed) = (large + small, (1 << 32) - large + small);
        [same, mixed, same, 0x7F80 * 0x7F80 + 0x17F * 0x17F, 0x7FFF_FFFF, 0x7FFF_FFF0 + same]
    });
}

#[test]
fn narrow_floats_pass_through_memory() {
    for (width, encoding) in [(16, "BFloat16KHR"), (8, "Float8E4M3EXT"), (8, "Float8E5M2EXT")] {
        Test::new(
            format!(
                "%Narrow = OpTypeFloat {width} {encoding}\n%Row = OpTypeArray %Narrow %u32_256\n{}",
                variable("row", "Workgroup", "Row", 0)
            ),
            format!(
                "%bits = OpUConvert %u{width} %lane
                 %narrow = OpBitcast %Narrow %bits
                 set Workgroup Narrow %narrow %row %lane
                 {BARRIER}
                 %opposite = OpISub %u32 %u32_255 %lane
                 %taken = get Workgroup Narrow %row %opposite
                 %taken_bits = OpBitcast %u{width} %taken
                 column u{width} %taken_bits"
            ),
        )
        .lanes(256)
        .run()
        .columns(|lane| [Some(255 - lane)]);
    }
}

#[test]
fn specialization_constants_come_in_every_width() {
    let values = [
        ("i8", SpecValue::Int(-2), 0xFE),
        ("u16", SpecValue::Int(65535), 0xFFFF),
        ("i64", SpecValue::Int(-1 << 40), u64::MAX << 40),
        ("f16", SpecValue::Float(1.5), 0x3E00),
        ("f64", SpecValue::Float(0.1), 0.1f64.to_bits()),
    ];
    let (mut declarations, mut body) = (String::new(), String::new());
    for (id, (ty, ..)) in values.iter().enumerate() {
        declarations +=
            &format!("%s{id} = OpSpecConstant %{ty} 0\nOpDecorate %s{id} SpecId {id}\n");
        body += &format!("put {ty} %s{id}\n");
    }
    let set = |test: Test, (id, (_, value, _))| test.constant(id, value);
    let test = (0..).zip(values).fold(Test::new(declarations, body), set);
    test.run().reports(|_| values.map(|(.., bits)| bits));
}

#[test]
fn wide_products_carries_and_packing_give_both_halves() {
    let mut body = String::new();
    for op in ["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"] {
        body += &format!("%{op} = Op{op} %Pair %x1 %x0\n");
        for part in 0..2 {
            body += &format!(
                "%{op}{part} = OpCompositeExtract %u32 %{op} {part}\nput u32 %{op}{part}\n"
            );
        }
    }
    body += "%halves = OpExtInst %f32x2 %glsl UnpackHalf2x16 %x2
             %bytes = OpCompositeConstruct %f32x4 %halves %halves
             %packed = OpExtInst %u32 %glsl PackSnorm4x8 %bytes
             put u32 %packed";
    // The halves are 0.25 and -2, which scale to 31.75 and clamp to -127.
    on_words("u32", &[0xFFFF_FFFE, 3, 0xC000_3400], "%Pair = OpTypeStruct %u32 %u32", &body)
        .run()
        .reports(|_| [1, 1, 5, 1, 0xFFFF_FFFA, 2, 0xFFFF_FFFA, 0xFFFF_FFFF, 0x8120_8120]);
}
