//! Reading and writing words.

use spirula_spirv::*;

const TEXT: &str = r#"; Version: 1.3
%glsl = OpExtInstImport "GLSL.std.450"
%long = OpTypeInt 64 1
%big = OpConstant %long -2
%abs = OpExtInst %long %glsl SAbs %big
OpStore %p %abs Aligned|Volatile 8
OpSwitch %big %default 0x100000001 %case
"#;

fn module() -> Module {
    Module::assemble("a.spvasm", TEXT).unwrap()
}

fn refusal(words: &[u32]) -> String {
    crate::refusal(words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}

fn with_header(bound: u32, words: &[u32]) -> Vec<u32> {
    [&[0x0723_0203, 0x1_0000, 0, bound, 0], words].concat()
}

#[test]
fn operands_follow_the_grammar() {
    let module = module();
    let operands = |index| module.instruction(index).operands().collect::<Vec<_>>();
    assert_eq!(module.version(), Version::new(1, 3));
    assert_eq!(operands(3)[1], Operand::Extended(ExtSet::Glsl, Glsl::SAbs.0));
    assert_eq!(
        operands(4)[2..],
        [Operand::Enumerant(MemoryAccess::table(), 3), Operand::Integer(8)]
    );
    let ty = NumberType::Integer { bits: 64, signed: true };
    assert_eq!(operands(5)[2..], [Operand::Number(Number { ty, words: &[1, 1] }), Operand::Id(7)]);
}

#[test]
fn either_byte_order_gives_the_same_module() {
    let words = module().to_words();
    for encode in [u32::to_le_bytes, u32::to_be_bytes] {
        let bytes: Vec<u8> = words.iter().copied().flat_map(encode).collect();
        assert_eq!(Module::read("a.spv", &bytes).unwrap().to_words(), words);
    }
}

#[test]
fn a_place_quotes_the_instruction() {
    let text = module();
    let binary = Module::from_words("a.spv", &text.to_words()).unwrap();
    let [text, binary] = [text, binary].map(|module| module.instruction(2).place());
    assert_eq!(text.to_string(), "a.spvasm:4");
    assert_eq!(binary.to_string(), "a.spv, instruction 3");
    assert_eq!(binary.excerpt.unwrap(), "%3 = OpConstant %2 -2");
}

#[test]
fn malformed_words_are_refused_with_cause_and_place() {
    for (words, message) in [
        (&[0x4_0015, 1, 32][..], "1: the module is cut short: OpTypeInt needs 4 words and has 3"),
        (&[0x3_0015, 1, 32], "1: OpTypeInt lacks its operand `Signedness`"),
        (&[0x3_0013, 1, 2], "1: OpTypeVoid has 1 word too many"),
        (&[0x2_0013, 1, 0], "2: OpNop has a word count of 0"),
        (&[0x2_0013, 0], "1: 0 is not a valid id"),
        (&[0x2_0013, 9], "1: %9 is not below the header's id bound, 9"),
        (&[0x2_0013, 1, 0x2_0013, 1], "2: %1 is defined twice"),
        (&[0x2_000A, 0x6161_6161], "1: a string in OpExtension has no end"),
        (&[0x4_002B, 1, 2, 3], "1: OpConstant needs %1 to be an integer or float type"),
    ] {
        let refusal = refusal(&with_header(9, words));
        assert!(refusal.starts_with(&format!("k, instruction {message}")), "{refusal}");
    }
    assert_eq!(refusal(&[0x0723_0203]), "k: the module is cut short inside its header");
}

#[test]
fn huge_ids_and_unknown_opcodes_are_kept() {
    let words = with_header(u32::MAX, &[0x2_0013, u32::MAX - 1, 0x3_FFF0, 7, 8]);
    let module = Module::from_words("a.spv", &words).unwrap();
    assert_eq!(module.definition(u32::MAX - 1).unwrap().opcode(), Opcode::TypeVoid);
    assert_eq!(module.to_words(), words);
}
