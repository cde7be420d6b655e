//! Shaders past the limits of the GLSL compiler.

use super::case::{Case, Input, MIB, TIB, case, lines, list, nest, spirula, times};

const SOURCE: &str = "33554432 bytes of source";
const TOKENS: &str = "4194304 tokens";
const NESTING: &str = "256 levels of nested statements";
const TYPES: &str = "32 levels of nested arrays and structs";
const PARTS: &str = "65000 parts";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("source", &[32 * MIB + 1, 256 * MIB], SOURCE,
        |n| spirula("compile k.comp").sparse("k.comp", "#version 460\n", n)),
    case("an included file", &[32 * MIB, TIB], SOURCE,
        |n| global("#include \"a\"").sparse("a", "", n)),
    case("includes of 1 MiB", &[32, 4000], SOURCE,
        |n| global(&lines(n, "#include \"a\"")).file("a", times(MIB, " "))),
    case("includes", &[4097, 1_000_000], "4096 includes",
        |n| global(&lines(n, "#include \"a\"")).file("a", "")),
    case("exponential includes", &[12, 60], "4096 includes", |n| includes(n, 2)),
    case("nested includes", &[64, 1000], "64 levels of nested includes", |n| includes(n, 1)),
    case("nested macros", &[256, 100_000], "256 levels of nested macros", |n| macros(n, "M$i")),
    case("nested calls of a macro", &[257, 1000], "256 levels of nested macros",
        |n| shader("#define F(a) a", &nest(n, "F(", ";", ")"))),
    case("exponential macros", &[21, 200], TOKENS, |n| macros(n, "M$i M$i")),
    case("exponential arguments", &[22, 200], TOKENS,
        |n| shader("#define F(a) a a", &nest(n, "F(", ";", ")"))),
    case("tokens", &[4 * MIB, 30 * MIB], TOKENS, |n| body(&times(n, ";"))),
    case("a name", &[1025, 30 * MIB], "1024 bytes in a name",
        |n| body(&format!("int {};", times(n, "a")))),
    case("a number", &[1025, 30 * MIB], "1024 bytes in a name or a number",
        |n| assign(&times(n, "0"))),
    case("exponential pasting", &[11, 200], "1024 bytes in a name",
        |n| shader("#define P(a) a##a\n#define F(a) P(a)", &nest(n, "F(", "a", ")"))),
    case("nested blocks", &[257, 1_000_000], NESTING, |n| body(&nest(n, "{", "", "}"))),
    case("nested ifs", &[257, 100_000], NESTING, |n| body(&nest(n, "if (x > 0) ", ";", ""))),
    case("nested brackets", &[257, 1_000_000], NESTING, |n| assign(&nest(n, "(", "x", ")"))),
    case("nested negations", &[257, 1_000_000], NESTING, |n| assign(&nest(n, "~", "x", ""))),
    case("nested brackets in #if", &[257, 1_000_000], NESTING,
        |n| global(&format!("#if {}\n#endif", nest(n, "(", "1", ")")))),
    case("operators", &[4097, 1_000_000], "4096 operators", |n| assign(&nest(n, "", "x", "+x"))),
    case("nested arrays", &[33, 1_000_000], TYPES,
        |n| body(&format!("int a{};", times(n, "[1]")))),
    case("nested structs", &[32, 100_000], TYPES,
        |n| global(&format!("struct S0 {{ int m; }};{}", lines(n, "struct S$j { S$i m; };")))),
    case("members", &[16_384, 500_000], "16383 members",
        |n| global(&format!("struct S {{ {} }};", lines(n, "int m$i;")))),
    case("labels", &[16_384, 500_000], "16383 labels",
        |n| body(&format!("switch (x) {{ {} break; }}", lines(n, "case $i:")))),
    case("parameters", &[256, 1_000_000], "255 parameters",
        |n| global(&format!("void f({});", list(n, "int")))),
    case("parameters of a macro", &[256, 1_000_000], "255 parameters",
        |n| global(&format!("#define F({}a)", lines(n - 1, "a$i, \\")))),
    case("overloads", &[1025, 100_000], "1024 functions with one name",
        |n| global(&lines(n, "void f(int a[$j]);"))),
    case("a constructor", &[65_001, 1_000_000], PARTS,
        |n| assign(&format!("int[]({})[x]", list(n, "1")))),
    case("an initializer", &[65_001, 1_000_000], PARTS,
        |n| body(&format!("int a[] = {{ {} }};", list(n, "1")))),
    case("a vector", &[65_001, 2_000_000_000], PARTS,
        |n| shader("#extension GL_EXT_long_vector : require", &format!("vector<int, {n}> v;"))),
    case("increments", &[350_000, 1_000_000], "1048576 operations", |n| body(&lines(n, "x++;"))),
];

/// The statements have an `int x`.
fn shader(declarations: &str, statements: &str) -> Input {
    let head = "#version 460\n#extension GL_GOOGLE_include_directive : require";
    let text = format!("{head}\n{declarations}\nvoid main() {{ int x = 0;\n{statements}\n}}\n");
    spirula("compile k.comp").file("k.comp", text)
}

fn global(declarations: &str) -> Input {
    shader(declarations, "")
}

fn body(statements: &str) -> Input {
    shader("", statements)
}

fn assign(expression: &str) -> Input {
    body(&format!("x = {expression};"))
}

/// A chain of files, each of which includes the next `count` times.
fn includes(depth: u64, count: u64) -> Input {
    let include = |file: u64| format!("#include \"{file}\"\n");
    let last = global(&include(0)).file(&depth.to_string(), "");
    (0..depth).fold(last, |input, i| input.file(&i.to_string(), times(count, &include(i + 1))))
}

/// A chain of macros, each defined by the one before.
fn macros(depth: u64, definition: &str) -> Input {
    let chain = lines(depth, &format!("#define M$j {definition}"));
    shader(&format!("#define M0 ;\n{chain}"), &format!("M{depth}"))
}
