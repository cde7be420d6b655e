//! Reading and writing assembly.

use spirula_spirv::*;

use crate::{ASSEMBLY, BINARY, read, refusal};

const BARE: DisassembleOptions = DisassembleOptions {
    raw_id: true,
    no_header: true,
    no_indent: true,
    offsets: false,
    comment: false,
    color: false,
};

fn disassemble(module: &Module, options: DisassembleOptions) -> Vec<u8> {
    let mut text = Vec::new();
    module.disassemble(&mut text, options).unwrap();
    text
}

fn text(module: &Module, options: DisassembleOptions) -> String {
    String::from_utf8(disassemble(module, options)).unwrap()
}

fn constant(ty: &str, literal: &str) -> String {
    format!("%1 = OpType{ty}\n%2 = OpConstant %1 {literal}\n")
}

#[test]
fn the_text_and_the_words_are_those_of_the_peers() {
    assert_eq!(text(&read(BINARY), DisassembleOptions::default()), ASSEMBLY);
    assert_eq!(read(ASSEMBLY).to_bytes(), BINARY);
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let text = "; Version: 1.3\n%a = OpString \"two\nlines\"\n";
    for saved in [format!("\u{FEFF}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r")] {
        assert!(spirula_spirv::Module::recognizes(saved.as_bytes()));
        assert_eq!(read(saved).to_words(), read(text).to_words());
    }
}

#[test]
fn a_string_keeps_carriage_returns_and_stray_bytes() {
    let text = b"%1 = OpString \"a\r\n\xE9 ; \\\" \\\\\"\n";
    assert_eq!(disassemble(&read(text), BARE), text);
}

#[test]
fn literals_are_exact_in_both_directions() {
    for (ty, literal, words) in [
        ("Int 8 1", "-128", &[0xFFFF_FF80][..]),
        ("Int 64 0", "18446744073709551615", &[u32::MAX, u32::MAX]),
        ("Int 16 1", "!65535", &[0xFFFF]),
        ("Int 96 0", "!1 !2 !3", &[1, 2, 3]),
        ("Float 32", "-0", &[0x8000_0000]),
        ("Float 32", "1.50000003e+20", &[0x6102_1AB1]),
        ("Float 32", "0x1p-149", &[1]),
        ("Float 32", "-0x1.800002p+128", &[0xFFC0_0001]),
        ("Float 64", "0.10000000000000001", &[0x9999_999A, 0x3FB9_9999]),
        ("Float 16", "0x1.ffcp+15", &[0x7BFF]),
        ("Float 16 BFloat16KHR", "0x1p-133", &[1]),
        ("Float 8 Float8E4M3EXT", "0x1.cp+8", &[0x7E]),
        ("Float 8 Float8E5M2EXT", "0x1p+16", &[0x7C]),
        ("Float 6 Float6E2M3EXT", "0x1p-3", &[1]),
        ("Float 6 Float6E3M2EXT", "-0x1.cp+4", &[0x3F]),
        ("Float 4 Float4E2M1EXT", "0x1p-1", &[1]),
        ("Float 8 Float8UnsignedE8M0EXT", "0x1p+128", &[0xFF]),
        ("Float 8 MXInt8EXT", "-0x1p+1", &[0x80]),
    ] {
        let module = read(constant(ty, literal));
        assert_eq!(module.instruction(1).operand_words(), words, "{ty} {literal}");
        assert_eq!(text(&module, BARE), constant(ty, literal));
    }
}

#[test]
fn a_literal_that_does_not_fit_is_refused() {
    for (ty, literal) in [
        ("Int 8 1", "128"),
        ("Int 32 0", "-1"),
        ("Int 32 0", "1.0"),
        ("Float 16", "65536"),
        ("Float 32", "1e39"),
        ("Float 32", "nan"),
        ("Float 8 Float8UnsignedE8M0EXT", "3"),
    ] {
        let refusal = refusal(constant(ty, literal));
        assert!(refusal.starts_with("k:2:20: expected a number that fits"), "{refusal}");
    }
}

#[test]
fn numeric_ids_are_kept_on_request_and_names_fill_the_gaps() {
    let ids = |preserve_numeric_ids| {
        let options = AssembleOptions { preserve_numeric_ids, version: None };
        let module = Module::assemble_with("k", b"%a = OpTypeStruct %1 %b %9", options).unwrap();
        module.instruction(0).words()[1..].to_vec()
    };
    assert_eq!((ids(false), ids(true)), (vec![1, 2, 3, 4], vec![2, 1, 3, 9]));
}

#[test]
fn a_name_that_is_a_number_does_not_clash_with_that_id() {
    let module = read("OpName %a \"2\" %b = OpLabel %a = OpLabel");
    let options = DisassembleOptions { raw_id: false, ..BARE };
    assert_eq!(text(&module, options), "OpName %2 \"2\"\n%2_0 = OpLabel\n%2 = OpLabel\n");
}

#[test]
fn names_built_from_names_stop_growing() {
    let doubling = (1..200).map(|n| format!("%t{n} = OpTypeArray %t{0} %t{0}\n", n - 1));
    let text = text(&read(doubling.collect::<String>()), DisassembleOptions::default());
    assert!(text.len() < 1 << 20);
}

#[test]
fn many_long_names_give_way_to_numbers() {
    let start = format!("OpName %t \"{}\" %t = OpTypeBool\n", "t".repeat(4000));
    let arrays: String = (0..20_000).map(|n| format!("%a{n} = OpTypeRuntimeArray %t\n")).collect();
    let text = text(&read(start + &arrays), DisassembleOptions { raw_id: false, ..BARE });
    assert!(text.lines().nth(2).unwrap().starts_with("%_runtimearr_ttt"));
    assert!(text.lines().next_back().unwrap().starts_with("%20001 = "));
}

#[test]
fn what_the_grammar_lacks_survives_the_default_round_trip() {
    let unknown_opcode = [0x4_FFF0, 7, 40, 3];
    let unknown_decoration = [0x4_0047, 7, 99_999, 40];
    let void = [0x2_0013, 7];
    let words = [
        &[0x0723_0203, 0x1_0300, 0x8_000B, 41, 0][..],
        &void,
        &unknown_opcode,
        &unknown_decoration,
    ]
    .concat();
    let text = text(&Module::from_words("k", &words).unwrap(), DisassembleOptions::default());
    assert!(text.contains("OpUnknown(65520, 4) 7 40 3\n"), "{text}");
    assert_eq!(read(text).to_words(), words);
}

#[test]
fn immediate_words_switch_the_grammar_off() {
    assert_eq!(read("OpNop !0x20011 1").to_words()[5..], [0x1_0000, 0x2_0011, 1]);
    assert_eq!(read("%a = OpVariable %t !7 %b").to_words()[5..], [0x5_003B, 1, 2, 7, 3]);
}

#[test]
fn a_mistake_is_named_with_its_line_and_column() {
    for (text, message) in [
        ("", "k: the file is empty"),
        (
            "; SPIR-V OpCapability Shader",
            "k:1:10: every instruction is inside a comment; a `;` hides the rest of its line: restore the line breaks",
        ),
        ("OpNop\n OpRetrun", "k:2:2: unknown Opcode `OpRetrun`; did you mean `OpReturn`?"),
        ("OpStore %a %b Alined", "k:1:15: unknown MemoryAccess `Alined`; did you mean `Aligned`?"),
        ("OpStore %a\nOpNop", "k:1:1: OpStore lacks its operand `Object`"),
        ("OpReturn %a", "k:1:10: expected no more operands for OpReturn, found `%a`"),
        ("OpLabel", "k:1:1: OpLabel needs a result: `%id = OpLabel`"),
        ("OpName %a \"b", "k:1:11: expected a string between two quotes, found `\"b`"),
        ("OpBranch a", "k:1:10: expected an id such as `%x`, found `a`"),
        ("#version 450", "k:1:1: expected an opcode or `%id =`, found `#version`"),
        (
            "%a = OpLabel\n%a = OpLabel",
            "k:2:1: %a is defined twice; the first definition is at k:1",
        ),
    ] {
        assert_eq!(refusal(text), message);
    }
}
