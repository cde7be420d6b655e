//! Reading and writing glslang's listings.

use spirula_spirv::Module;

use crate::{BINARY, LISTING, read, refusal};

fn listing(module: &Module) -> String {
    let mut text = Vec::new();
    module.write_listing(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn with_header(body: &str) -> String {
    format!("// Module Version 10000\n{body}")
}

#[test]
fn the_text_is_glslangs() {
    assert_eq!(listing(&read(BINARY)), LISTING);
}

#[test]
fn any_spacing_reads_back_to_the_same_words() {
    let one_line = LISTING.split_whitespace().collect::<Vec<_>>().join(" ");
    let saved_on_windows = format!("\u{FEFF}{}", LISTING.replace('\n', "\r\n"));
    let after_warnings =
        format!("OpCopy.comp\nWarning, version 310 is not yet complete; most\n{LISTING}");
    for text in [LISTING, &one_line, &saved_on_windows, &after_warnings] {
        assert_eq!(read(text).to_bytes(), BINARY);
    }
}

#[test]
fn a_web_page_and_powershell_change_nothing() {
    for text in [LISTING, crate::ASSEMBLY] {
        assert_eq!(read(text.replace("  ", "\u{A0} ")).to_bytes(), BINARY);
        let redirected = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        let redirected: Vec<_> = redirected.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(redirected).to_bytes(), BINARY);
    }
    let kept = read("%1 = OpString \"a\n\u{A0}\"");
    assert_eq!(kept.instruction(0).string().unwrap().to_string(), "a\n\u{A0}");
}

#[test]
fn an_instruction_knows_its_line() {
    let module = read(LISTING);
    let place = module.instructions().next_back().unwrap().place();
    assert_eq!(place.line, Some(LISTING.lines().count() as u32));
    assert_eq!(place.excerpt.unwrap().trim(), "FunctionEnd");
}

#[test]
fn what_glslang_cannot_print_is_not_lost() {
    let module = read(
        "OpCapability FMAKHR  OpUnknown(9999, 3) 1 2  OpCapability !99999
         %long = OpTypeInt 64 0  %x = OpConstant %long 1  %y = OpFmaKHR %long %x %x %x
         OpCopyMemory %a %b Aligned 4 Volatile|Aligned 8  OpSwitch %x %a 0x100000002 %b",
    );
    assert_eq!(read(listing(&module)).to_words(), module.to_words());
}

#[test]
fn paired_quotes_belong_to_their_string() {
    let source = "#include \"a.h\"\nvoid main() { debugPrintfEXT(\"%d\", 1); }\n";
    let module = read(with_header(&format!("1: String  \"{source}\"\nName 2  \"\"")));
    assert_eq!(module.instruction(0).string().unwrap().to_string(), source);
    assert_eq!(module.instructions().len(), 2);
}

#[test]
fn an_ambiguous_string_is_refused_with_its_line() {
    for body in [
        "Name 1  \"a\"b\"\nName 2  \"c\"d\"",
        "Name 1  \"a\" and more\"\nName 2  \"b\"",
        "Name 1  \"a\nName 2  \"b\"",
        "Name 1  \"a",
    ] {
        let refusal = refusal(with_header(body));
        assert!(refusal.starts_with("k:2:9: cannot tell where this string ends"), "{refusal}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (body, message) in [
        ("Capability Bad", "k:2:12: glslang had no name for this Capability, so it is lost"),
        ("Retrun", "k:2:1: unknown Opcode `Retrun`; did you mean `Return`?"),
        ("Store 1\nReturn", "k:2:1: OpStore lacks its operand `Object`"),
        ("1: IAdd 2 3", "k:2:1: OpIAdd takes a result and a type"),
    ] {
        assert_eq!(refusal(with_header(body)), message);
    }
}
