//! Floats of up to 16 bits: their values, their casts and their dot products.

use super::model::*;
use super::shader::{Shader, Teams, subgroups};

/// 256 invocations.
const TEAMS: Teams = subgroups(4, 32);

/// A sign, an exponent and a mantissa, without the patterns that mean no number.
fn value(bits: usize, exponent_bits: usize, mantissa_bits: usize) -> f64 {
    let field = |from: usize, count: usize| (bits >> from) % (1 << count);
    let (exponent, bias) = (field(mantissa_bits, exponent_bits), (1 << (exponent_bits - 1)) - 1);
    let fraction = field(0, mantissa_bits) as f64 / f64::from(1 << mantissa_bits);
    let size = (fraction + f64::from(exponent != 0)) * 2_f64.powi(exponent.max(1) as i32 - bias);
    if field(exponent_bits + mantissa_bits, 1) == 1 { -size } else { size }
}

fn e4m3(bits: usize) -> f64 {
    if bits % 128 == 127 { f64::NAN } else { value(bits, 4, 3) }
}

fn e5m2(bits: usize) -> f64 {
    match bits % 128 {
        124 => value(bits, 5, 2) * f64::INFINITY,
        125.. => f64::NAN,
        _ => value(bits, 5, 2),
    }
}

fn each(function: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..256).map(function).collect()
}

#[test]
fn every_pattern_has_its_value() {
    let body = "uint8_t bits = uint8_t(ID);
        e4m3[ID] = float16_t(uintBitsToFloate4m3EXT(bits));
        e5m2[ID] = float(uintBitsToFloate5m2EXT(bits));
        ue8m0[ID] = float(uintBitsToFloatue8m0EXT(bits));
        mxint8[ID] = double(uintBitsToFloatmxint8EXT(bits));
        e2m1[ID] = float(bitcastExtractfe2m1EXT(bits, ID % 5));
        e2m3[ID] = float16_t(bitcastExtractfe2m3EXT(~ID << 26 | ID << 20, 20));
        e3m2[ID] = vec2(bitcastExtractfe3m2EXT(u16vec2(0, ID << 3), 3)).y;";
    let ue8m0 = |bits| if bits == 255 { f64::NAN } else { 2_f64.powi(bits as i32 - 127) };
    (Shader::new(TEAMS, body).writes("e4m3", F16, &each(e4m3)).writes("e5m2", F32, &each(e5m2)))
        .writes("ue8m0", F32, &each(ue8m0))
        .writes("mxint8", F64, &each(|bits| f64::from(bits as i8) / 64.0))
        .writes("e2m1", F32, &each(|bits| value(bits >> (bits % 5), 2, 1)))
        .writes("e2m3", F16, &each(|bits| value(bits, 2, 3)))
        .writes("e3m2", F32, &each(|bits| value(bits, 3, 2)))
        .check();
}

#[test]
fn float8_rounds_to_nearest_even() {
    let formats = [(E4M3, e4m3 as fn(usize) -> f64, 126), (E5M2, e5m2, 123)];
    for (t, decode, largest) in formats {
        // Just below, at and just above the middle between each value and the next.
        let low = |id: usize| id / 128 * 128 + id % 128 % largest;
        let x = matrices([256, 1, 3], |id, _, side| {
            let middle = ((decode(low(id)) + decode(low(id) + 1)) / 2.0) as f32;
            f32::from_bits(middle.to_bits() + side as u32 - 1).into()
        });
        let bits =
            matrices([256, 1, 3], |id, _, side| (low(id) + [0, low(id) % 2, 1][side]) as f64);
        let body = format!("for (uint i = ID * 3; i < ID * 3 + 3; i++) y[i] = {t}(x[i]);");
        (Shader::new(TEAMS, body).reads("x", F32, &x))
            .writes("y", U8, &bits)
            .seen_as(&t.to_string())
            .check();
    }
}

#[test]
fn packed_components_start_at_the_lowest_bits() {
    let words = U32.random(256 * 3, 1);
    let body = "uvec3 three = uvec3(words[ID * 3], words[ID * 3 + 1], words[ID * 3 + 2]);
        vector<float, 8> fours = vector<float, 8>(unpackFloat8xfe2m1EXT(three.x));
        vector<floate3m2_t, 16> sixes = unpackFloat16xfe3m2EXT(three);
        for (int i = 0; i < 8; i++) e2m1[ID * 8 + i] = fours[i];
        for (int i = 0; i < 16; i++) e3m2[ID * 16 + i] = float(sixes[i]);
        again[ID] = packFloat16xfe3m2EXT(sixes);";
    let bits = |id: usize, from: usize| {
        (words[id * 3..][..3].iter().rfold(0, |all, &word| all << 32 | word as u128) >> from)
            as usize
    };
    (Shader::new(TEAMS, body).reads("words", U32, &words))
        .writes("e2m1", F32, &matrices([256, 1, 8], |id, _, at| value(bits(id, at * 4), 2, 1)))
        .writes("e3m2", F32, &matrices([256, 1, 16], |id, _, at| value(bits(id, at * 6), 3, 2)))
        .writes("again", U32, &words)
        .seen_as("uvec3")
        .check();
}

#[test]
fn any_number_can_be_extracted_from_any_wider_one() {
    let words = F32.random(256, 1);
    let declarations = r#"#define EXTRACT spirv_instruction( \
            extensions = ["SPV_EXT_ocp_microscaling_types"], capabilities = [4232], id = 4195)
        EXTRACT int8_t signed_byte(float base, uint8_t offset);
        EXTRACT bfloat16_t upper_half(uint64_t base, int64_t offset);"#;
    let body = "bytes[ID] = signed_byte(words[ID], uint8_t(ID % 25));
        halves[ID] = upper_half(uint64_t(floatBitsToUint(words[ID])) << 20, 36l);";
    let bits = |id: usize| (words[id] as f32).to_bits();
    (Shader::new(TEAMS, body).declaring(declarations).reads("words", F32, &words))
        .writes("bytes", I8, &each(|id| (bits(id) >> (id % 25)).into()))
        .writes("halves", BF16, &each(|id| f32::from_bits(bits(id) & 0xffff_0000).into()))
        .check();
}

#[test]
fn dot_products() {
    let cases = [
        (Some((6912, 6916)), [F16, F16, F32], 2),
        (Some((6914, 6916)), [BF16, BF16, F32], 2),
        (Some((6913, 6917)), [F16, F16, F16], 2),
        (Some((6914, 6917)), [BF16, BF16, BF16], 2),
        (Some((6915, 6918)), [E4M3, E5M2, F32], 4),
        (None, [BF16, BF16, BF16], 3),
    ];
    for (valve, [ta, tb, tc], count) in cases {
        let (a, b, c) = (ta.random(256 * count, 1), tb.random(256 * count, 2), tc.random(256, 3));
        let sums = products(F32, [1, 1, count], [&a, &b, &[0.0; 256]]);
        let [left, right] = [ta, tb].map(|t| format!("vector<{t}, {count}>"));
        let (shader, d) = match valve {
            Some((capability, opcode)) => (
                Shader::new(TEAMS, "d[ID] = mixed(a[ID], b[ID], c[ID]);").declaring(&format!(
                    r#"spirv_instruction(extensions = ["SPV_VALVE_mixed_float_dot_product"],
                       capabilities = [{capability}], id = {opcode}) {tc} mixed({left} x, {right} y, {tc} z);"#
                )),
                zip(&sums, &c, |sum, c| F32.round(sum + c)),
            ),
            None => (Shader::new(TEAMS, "d[ID] = dot(a[ID], b[ID]);"), sums),
        };
        (shader.reads("a", ta, &a).seen_as(&left).reads("b", tb, &b).seen_as(&right))
            .reads("c", tc, &c)
            .writes("d", tc, &d)
            .check();
    }
}
