//! Macros, conditionals, includes, and files as people save them.

use std::fs;
use std::path::Path;

use spirula_glsl::{Options, compile, preprocess};

use super::options;

/// The tokens that text becomes, without the spaces between them.
fn expand_with(text: &str, options: &Options) -> String {
    let text = preprocess("k.comp", text.as_bytes(), options).unwrap().text;
    let is_code = |line: &&str| !line.starts_with("#line") && !line.contains("line_directive");
    text.lines().filter(is_code).flat_map(str::split_whitespace).collect()
}

#[test]
fn macros_expand_as_in_c() {
    for (text, expected) in [
        ("#define A B + A\n#define B A\nA", "A+A"),
        ("#define f(x) [x]\nf(f((1, 2))) f f\n(\n3)", "[[(1,2)]]f[3]"),
        ("#define f (x)\nf(1)", "(x)(1)"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g"),
        (
            "#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nJ(vec, N) K(vec, N)",
            "vecNvec4",
        ),
        (
            "#define J(a, b, c) <a ## b ## c>\nJ(, x, ) J(, , ) J(1, ., 5) J(+, , =)",
            "<x><><1.5><+=>",
        ),
        ("#define f() 1\n#define g(x) x 2\nf() g()", "12"),
        ("#define A 1\n#define A 1\n#undef A\nA", "A"),
        ("#def\\\nine LO\\\nNG 1 /* a\nb */ 2 // c \\\nd\nLONG", "12"),
        ("#define HERE __LINE__\n\nHERE\n#line 40\n\n__LINE__", "341"),
        ("#version 320 es\n__VERSION__ GL_ES VULKAN GL_EXT_bfloat16", "#version320es32011001"),
    ] {
        assert_eq!(expand_with(text, &options(&[])), expected, "{text}");
    }
}

#[test]
fn conditions_are_integer_expressions() {
    for condition in [
        "1 + 2 * 3 == 7 && (1 << 4 | 1) == 0x11 && -7 / 2 == -3 && ~0 < 0",
        "defined A && defined(B) && !defined(C) && C == 0",
        "B(A) == 6 && (1 || 1 / 0) && !(0 && 1 % 0)",
    ] {
        let text =
            format!("#define A 3\n#define B(x) 2 * x\n#if {condition}\nyes\n#else\nno\n#endif");
        assert_eq!(expand_with(&text, &options(&[])), "yes", "{condition}");
    }
    let nested = "#if 0\n#if bad (\n#else\nit's skipped\n#endif\n/*\n#endif\n*/\n\
        #elif 1\nyes\n#elif 1 / 0\n#else\nno\n#endif";
    assert_eq!(expand_with(nested, &options(&[])), "yes");
}

#[test]
fn defines_come_from_the_options() {
    let defines = [("N", "1"), ("N", "2"), ("TWICE(x)", "x x"), ("EMPTY", "")];
    let defines = defines.map(|(name, body)| (name.into(), body.into())).into();
    assert_eq!(expand_with("TWICE(N) EMPTY", &Options { defines, ..options(&[]) }), "22");
}

#[test]
fn includes_are_listed_once_and_may_be_read_once() {
    let options = options(&[("a", "#include <b>\na"), ("b", "#pragma once\nb")]);
    let text = "#include \"a\"\n#include \"a\" // again\nend";
    assert_eq!(expand_with(text, &options), "baaend");
    assert_eq!(preprocess("k.comp", text.as_bytes(), &options).unwrap().dependencies, ["a", "b"]);
}

const SHADER: &str = "#version 460\n#extension GL_EXT_null_initializer : require\n// größer\n\
    #define MINUS \\\n -\nshared int x = {};\nvoid main() { x = 1-MINUS x; }\n";

fn words(source: &[u8]) -> Vec<u32> {
    compile("k.comp", source, &options(&[])).unwrap().into_spirv().unwrap().to_words()
}

#[test]
fn preprocessed_text_compiles_to_the_same_code() {
    let text = preprocess("k.comp", SHADER.as_bytes(), &options(&[])).unwrap().text;
    assert_eq!(words(text.as_bytes()), words(SHADER.as_bytes()));
}

#[test]
fn preprocessed_text_has_its_errors_in_the_same_places() {
    let options = options(&[("a.h", "// A header.\nint a = p;\n")]);
    let source = format!(
        "#version 460\n#define Q q\nint b = Q;\n#include \"a.h\"\nint c = r;{}\
         #pragma optimize(on)\nvoid main() {{ s; }}",
        "\n".repeat(20)
    );
    let text = preprocess("k.comp", source.as_bytes(), &options).unwrap().text;
    let error = compile("k.comp", text.as_bytes(), &options).unwrap_err();
    let places = error.all().map(|it| it.place().unwrap());
    let places: Vec<_> = places.map(|it| format!("{}:{}", it.file, it.line.unwrap())).collect();
    assert_eq!(places, ["k.comp:3", "a.h:2", "k.comp:5", "k.comp:26"], "{text}");
}

#[test]
fn files_compile_however_they_are_saved() {
    let marked = format!("\u{FEFF}{}", SHADER.replace('\n', "\r\n"));
    for saved in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        SHADER.replace('\n', "\r").into_bytes(),
        SHADER.trim_end().chars().map(|latin1| latin1 as u8).collect(),
    ] {
        assert_eq!(words(&saved), words(SHADER.as_bytes()));
    }
}

#[test]
fn includes_are_found_and_read_however_they_are_named_and_saved() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mes noyaux é");
    fs::create_dir_all(folder.join("größer ü")).unwrap();
    let outer = "\u{FEFF}#include \"inner é.glsl\"\r\n#define TWICE(x) \\\r\n x x // fin";
    fs::write(folder.join("größer ü/outer.glsl"), outer).unwrap();
    fs::write(folder.join("größer ü/inner é.glsl"), "\u{FEFF}#if 1\r\ninner\r\n#endif").unwrap();
    let name = folder.join("k.comp").display().to_string();
    let source = "#include \"größer ü/outer.glsl\"\r\nTWICE(main)";
    let text = preprocess(&name, source.as_bytes(), &Options::default()).unwrap().text;
    let code: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(code.join(" ").split_whitespace().collect::<Vec<_>>(), ["inner", "main", "main"]);
}
