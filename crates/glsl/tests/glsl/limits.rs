//! Input at a limit compiles, and input past it is refused as not supported.

use spirula_base::ErrorKind;

use super::{compile, options, refusal};

fn in_main(code: &str) -> String {
    format!("void main() {{ int x = 1; {code} }}")
}

#[test]
fn deep_code_compiles() {
    compile(&in_main(&format!("x = {}x{};", "(".repeat(200), ")".repeat(200)))).unwrap();
    compile(&in_main(&format!("x = x{};", " + x".repeat(4000)))).unwrap();
    compile(&in_main(&format!("{}x = 0;", "if (x > 0) x++; else ".repeat(200)))).unwrap();
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = |first: &str, next: fn(usize) -> String| {
        first.to_owned() + &(1..40).map(next).collect::<String>()
    };
    let chain: String = (1..300).map(|n| format!("#define M{n} M{}\n", n - 1)).collect();
    let cases: String = (0..=16_383).map(|n| format!("case {n}:")).collect();
    let long_text = "a".repeat(1 << 20);
    let names: Vec<_> = (0..1 << 20).map(|n| format!("v{n}")).collect();
    for (text, unit) in [
        (format!("#define S \"{long_text}\"\n{}", "S ".repeat(100)), "tokens"),
        (format!("#line 1 \"{long_text}\""), "bytes in a name"),
        (in_main(&format!("int {};", names.join(","))), "operations"),
        (in_main(&format!("switch (x) {{ {cases} break; }}")), "labels"),
        (in_main(&"(".repeat(100_000)), "nested statements"),
        (in_main(&"{".repeat(100_000)), "nested statements"),
        (in_main(&"- ".repeat(100_000)), "nested statements"),
        (in_main(&"x = ".repeat(100_000)), "nested statements"),
        (in_main(&"vector[".repeat(100_000)), "nested statements"),
        (in_main(&format!("x{};", " + x".repeat(100_000))), "operators"),
        (in_main(&format!("x{};", ".x".repeat(100_000))), "operators"),
        (format!("#if {}", "(".repeat(100_000)), "nested statements"),
        (format!("int x{};", "[1]".repeat(33)), "nested arrays"),
        (chain + "M299", "nested macros"),
        (format!("#define F(x) x\n{}0{}", "F(".repeat(300), ")".repeat(300)), "nested macros"),
        (
            doubling("#define M0 x\n", |n| format!("#define M{n} M{0} M{0}\n", n - 1)) + "M39",
            "tokens",
        ),
        (
            format!("#define J(x) x##x\n#define K(x) J(x)\n{}a{}", "K(".repeat(40), ")".repeat(40)),
            "bytes in a name",
        ),
        (
            doubling("struct S0 { int a; };", |n| format!("struct S{n} {{ S{} a, b; }};", n - 1)),
            "nested arrays",
        ),
        (in_main("int a[1000][1000]; a == a;"), "scalars in one value"),
    ] {
        let error = refusal(&text);
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error:?}");
        assert!(error.message().contains(unit), "{error:?}");
    }
}

#[test]
fn a_file_cannot_include_itself_for_ever() {
    let text = "#include \"self\"\n";
    let error = spirula_glsl::preprocess("k.comp", text.as_bytes(), &options(&[("self", text)]))
        .unwrap_err();
    assert!(error.to_string().contains("64 levels of nested includes"), "{error:?}");
}
