use spirula_base::ErrorKind::{Invalid, Unsupported};
use spirula_llvm::Module;

use crate::{is_refused, kernel, read};

const SYNTAX: &str = include_str!("syntax.ll");

#[test]
fn the_syntax_of_every_release_is_printed_as_it_was() {
    assert_eq!(read(SYNTAX).unwrap().to_string(), SYNTAX);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let marked = format!("\u{FEFF}{}", SYNTAX.replace('\n', "\r\n"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.as_bytes(), &utf16] {
        assert!(Module::recognizes(bytes));
        assert_eq!(Module::read("k.ll", bytes).unwrap().to_string(), SYNTAX);
    }
}

#[test]
fn other_languages_are_not_taken_for_it() {
    for text in
        ["", "%int = OpTypeInt 32 1", "; SPIR-V\nOpCapability Shader", "#version 450\n#define A"]
    {
        assert!(!Module::recognizes(text.as_bytes()), "{text}");
    }
}

#[test]
fn a_faulty_instruction_is_refused_at_its_line() {
    for (body, phrase) in [
        ("%a = addd i32 1, 2", "2:6: `addd` is where an instruction should be"),
        ("%a = add i32 %b, 2", "`%b` is not defined"),
        ("%a = add i64 %n, 2", "`%n` is a `i32`, and not a `i64`"),
        ("%n = add i32 1, 2", "`%n` is defined twice"),
        ("%0 = add i32 1, 2", "the next number is 1"),
        ("%a = fadd i32 %n, %n", "`fadd` cannot take `(i32, i32)`"),
        ("%a = zext i32 %n to i16", "and give `i16`"),
        ("%a = bitcast i32 %n to i64", "`bitcast` cannot take"),
        ("%a = fneg float 0x3FB999999999999A", "is where a `float` should be"),
        ("%a = getelementptr { i8 }, ptr addrspace(1) %p, i32 0, i32 1", "cannot take"),
        ("%a = extractvalue [2 x i8] zeroinitializer, 2", "cannot take"),
        ("%a = store i32 1, ptr addrspace(1) %p", "names what has no result"),
        ("store <2 x i32> <i32 1>, ptr addrspace(1) %p", "is not a `<2 x i32>`"),
        ("store i32 1, ptr addrspace(1) %p, align 3", "a power of two"),
        ("br label %nowhere", "`%nowhere` is not defined"),
        ("call void @f()", "`@f` is not defined"),
        ("%a = alloca %t", "`%t` is not defined"),
        ("%a = alloca i8, !dbg !9", "`!9` is not defined"),
        ("%a = alloca i8, !x !\"open", "this string never ends"),
        ("é", "has no place in LLVM IR"),
    ] {
        is_refused(read(&kernel(body, "")), Invalid, 2, phrase);
    }
}

#[test]
fn a_faulty_definition_is_refused_at_its_line() {
    for (text, phrase) in [
        ("%t = type { i8, [2 x %t] }", "holds itself"),
        ("@g = global i8 0 @g = global i8 1", "defined twice"),
        ("@g = global i8 %a", "where a constant should be"),
        ("@g = global [2 x i8] c\"abc\"", "is not a `[2 x i8]`"),
        ("define void @f() {", "the file ends"),
        ("define i8 @f() { ret i16 0 }", "`ret` cannot take"),
        (
            "%spirv.M = type opaque define void @f(i8* %p) { freeze %spirv.M* %p ret void }",
            "`%p` is a `i8*`, and not a `%spirv.M*`",
        ),
        ("hello", "a definition or a declaration"),
    ] {
        is_refused(read(text), Invalid, 1, phrase);
    }
    assert_eq!(read(" ; nothing\n").err().unwrap().to_string(), "k.ll: the file is empty");
}

#[test]
fn what_no_kernel_has_is_not_supported() {
    is_refused(read(&kernel("resume i8 0", "")), Unsupported, 2, "`resume`");
    is_refused(read("%t = type <vscale x 2 x i8>"), Unsupported, 1, "scalable");
    assert_eq!(Module::read("k.ll", b"BC\xC0\xDE").err().unwrap().kind(), Unsupported);
}

#[test]
fn nesting_has_a_limit() {
    let chain: String = (0..1000).map(|it| format!("%t{it} = type {{ %t{} }} ", it + 1)).collect();
    for text in [
        format!("%t = type {}", "{".repeat(100_000)),
        format!("%t = type i8{}", "*".repeat(100_000)),
        format!("%t = type {}", "i8 (".repeat(100_000)),
        format!("!0 = {}", "!{".repeat(100_000)),
        format!("@g = global {}", "i8 add (".repeat(100_000)),
        chain + "%t1000 = type {}",
    ] {
        is_refused(read(&text), Unsupported, 1, "more than 128 levels");
    }
    is_refused(read("%t = type <5000 x i8>"), Unsupported, 1, "more than 4096 elements");
}

#[test]
fn no_part_of_a_file_makes_a_panic() {
    for end in 0..SYNTAX.len() {
        if let Err(error) = read(&SYNTAX[..end]) {
            assert!(error.place().is_some(), "{error:?}");
        }
    }
}
