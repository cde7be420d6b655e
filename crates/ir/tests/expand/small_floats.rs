//! The expansions work on the bits of an `f32`, and `FloatFormat` on exact values in an `f64`.

use spirula_base::{Encoding, FloatFormat};
use spirula_ir::Op;
use spirula_spirv::Decoration;

use crate::formula::example;

fn small_formats() -> impl Iterator<Item = FloatFormat> {
    FloatFormat::ALL.into_iter().filter(|format| format.encoding != Encoding::Ieee)
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[test]
fn every_bit_pattern_decodes_exactly() {
    for format in small_formats() {
        let mut decode = example(Op::FConvert, &format!("{format} -> f64")).formula();
        for bits in 0..1 << format.bits {
            let value = f64::from_bits(decode.bits(&[bits])[0]);
            assert!(same(value, format.decode(bits)), "{format} {bits:#x} gave {value}");
        }
    }
}

#[test]
fn encoding_rounds_to_nearest_even_on_either_side_of_every_tie() {
    for format in small_formats() {
        let mut encode = example(Op::FConvert, &format!("f32 -> {format}")).formula();
        let ties =
            (1..1 << format.bits).map(|bits| (format.decode(bits - 1) + format.decode(bits)) / 2.0);
        let largest = (0..1 << format.bits)
            .map(|bits| format.decode(bits))
            .filter(|it| it.is_finite())
            .fold(0.0, f64::max);
        let past = (0..64).map(|step| largest * (1.0 + f64::from(step) / 56.0));
        let special = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-44, -1e38];
        for center in ties.chain(past).chain(special).map(|value| value as f32) {
            for value in [center.next_down(), center, center.next_up()] {
                let got = format.decode(encode.bits(&[value.to_bits().into()])[0]);
                let want = format.decode(format.encode(value.into()));
                // Without a NaN to give, the sign of the zero is anyone's choice.
                assert!(
                    same(got, want) || (value.is_nan() && got == want),
                    "{value:e} as {format} gave {got}, not {want}"
                );
            }
        }
    }
}

#[test]
fn float8_overflows_unless_it_is_told_to_saturate() {
    for (format, overflow, largest) in [("e4m3", f64::NAN, 448.0), ("e5m2", f64::INFINITY, 57344.0)]
    {
        let conversion = || example(Op::FConvert, &format!("f32 -> {format}"));
        assert!(same(conversion().formula().number(&[1e6]), overflow));
        let decoration = Decoration::SaturatedToLargestFloat8NormalConversionEXT;
        let mut saturating = conversion().decorated(decoration, &[]).formula();
        assert_eq!(saturating.number(&[1e6]), largest);
        assert_eq!(saturating.number(&[f64::NEG_INFINITY]), -largest);
        assert!(saturating.number(&[f64::NAN]).is_nan());
    }
}

#[test]
fn a_double_rounds_twice_only_on_the_way_to_bfloat16() {
    let just_past = |tie: f64| [tie + 2f64.powi(-40)];
    assert_eq!(example(Op::FConvert, "f64 -> e4m3").formula().number(&just_past(1.0625)), 1.125);
    assert_eq!(
        example(Op::FConvert, "f64 -> bf16").formula().number(&just_past(1.0 + 2f64.powi(-8))),
        1.0
    );
}

#[test]
fn a_cast_puts_the_first_component_in_the_lowest_bits() {
    let cast = |signature, bits: &[u64]| example(Op::Bitcast, signature).formula().bits(bits);
    assert_eq!(cast("e4m3x2 -> u16", &[0x12, 0x34]), [0x3412]);
    assert_eq!(cast("u16 -> e2m1x4", &[0x4321]), [1, 2, 3, 4]);
    assert_eq!(cast("u8x3 -> e2m3x4", &[0x81, 0x30, 0xFC]), [1, 2, 3, 63]);
    assert_eq!(cast("e3m2x4 -> u8x3", &[1, 2, 3, 63]), [0x81, 0x30, 0xFC]);
}
