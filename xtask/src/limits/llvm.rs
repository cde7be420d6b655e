//! LLVM IR past the limits of its reader, its translation, and the lowering of OpenCL.

use std::fmt::Display;

use super::case::{Case, GIB, Input, KIB, MIB, TIB, case, lines, list, nest, spirula, times};

const RUN: &str = "run k.ll --groups 1 --local-size 32";
const RESOLVE: &str = "lower k.ll -o out.ll";
const NESTING: &str = "128 levels";
const INSTRUCTIONS: &str = "4194304 scalar instructions";
const MEMBERS: &str = "16383 members of a struct, or cases";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("text", &[64 * MIB + 1, 256 * MIB], "67108864 bytes of text",
        |n| spirula(RUN).sparse("k.ll", "define spir_kernel void @k() {", n)),
    case("nested types", &[129, 1_000_000], NESTING, |n| variable(&nest(n, "{", "i8", "}"))),
    case("nested named types", &[129, 100_000], NESTING,
        |n| module(RUN, &format!("%t0 = type i8\n{}", lines(n, "%t$j = type { %t$i }")), "")),
    case("nested constants", &[129, 1_000_000], NESTING,
        |n| module(RUN, &format!("@g = global {}", nest(n, "i8 add (", "i8 1", ", i8 1)")), "")),
    case("nested metadata", &[129, 1_000_000], NESTING,
        |n| module(RUN, &format!("!0 = {}", nest(n, "!{", "", "}")), "")),
    case("a vector", &[4097, 4_000_000_000], "4096 elements in a vector",
        |n| variable(&format!("<{n} x i8>"))),
    case("rows of a matrix", &[4097, 4_000_000_000], "4096 rows or columns",
        |n| variable(&matrix(n, 8))),
    case("rows of a resolved matrix", &[33, 4096], "4096 elements in a slice",
        |n| module(RESOLVE, "", &format!("alloca {}", matrix(n, 4096)))),
    case("a pointer to a matrix through calls", &[129, 20_000], "128 passes", traced_pointer),
    case("a location in new text", &[32 * MIB], "67108864 bytes of new text", long_location),
    case("kernels", &[1024, 100_000], "1024 kernels",
        |n| module(RUN, &lines(n, "define spir_kernel void @k$i() { ret void }"), "")),
    case("a kernel's name", &[16 * KIB + 1, 30 * MIB], "16384 bytes in a kernel's name",
        |n| module(RUN, &format!("define spir_kernel void @{}() {{ ret void }}", times(n, "a")), "")),
    case("parameters", &[256, 1_000_000], "255 parameters",
        |n| module(RUN, &format!("define spir_kernel void @f({}) {{ ret void }}", list(n, "i8")), "")),
    case("members", &[16_384, 1_000_000], MEMBERS, |n| variable(&format!("{{ {} }}", list(n, "i8")))),
    case("cases", &[16_384, 500_000], MEMBERS,
        |n| module(RUN, "", &format!("switch i32 0, label %a [ {} ] a:", lines(n, "i32 $i, label %a")))),
    case("an array", &[2 * GIB + 1, TIB], "2147483648 elements in an array",
        |n| variable(&format!("[{n} x i8]"))),
    case("a constant", &[65_001, 1_000_000], "65000 parts in one constant",
        |n| global(&format!("[{n} x i32] [{}]", list(n, "i32 1")))),
    case("long products as SPIR-V", &[1024, 100_000], "16777216 words of SPIR-V", long_products),
    case("long products as scalars", &[100, 1000], INSTRUCTIONS, long_products),
    case("variables at program scope", &[256 * MIB + 1, 2 * GIB], "268435456 bytes of variables",
        |n| global(&format!("[{n} x i8] zeroinitializer"))),
    case("a variable", &[MIB + 1, 2 * GIB], "1048576 bytes of variables",
        |n| variable(&format!("[{n} x i8]"))),
    case("arguments", &[4097, 2 * GIB], "4096 bytes of arguments", |n| {
        let kernel = format!("define spir_kernel void @k(ptr byval([{n} x i8]) %a) {{ ret void }}");
        spirula(RUN).file("k.ll", kernel)
    }),
    case("inlined variables", &[10, 11], "1048575 variables",
        |n| calls(n, 2, &lines(1024, "alloca i8"))),
    case("exponential inlining", &[22, 100], INSTRUCTIONS, |n| calls(n, 2, "")),
    case("nested calls", &[257, 20_000], "256 levels", |n| calls(n, 1, "")),
    case("types of matrix", &[256, 4096], "255 types of matrix", element_pointers),
];

fn module(arguments: &str, globals: &str, code: &str) -> Input {
    let kernel = format!("define spir_kernel void @k() {{\n{code}\nret void\n}}");
    spirula(arguments).file("k.ll", format!("target triple = \"spir64\"\n{globals}\n{kernel}\n"))
}

/// It is written where the compiler cannot tell, so it has to stay in memory.
fn variable(ty: &str) -> Input {
    let code = format!(
        "%v = alloca {ty}
         %id = call i64 @_Z12get_local_idj(i32 0)
         %p = getelementptr i8, ptr %v, i64 %id
         store volatile i8 1, ptr %p"
    );
    module(RUN, "declare i64 @_Z12get_local_idj(i32)", &code)
}

fn global(constant: &str) -> Input {
    let declaration = format!("@g = addrspace(1) global {constant}");
    module(RUN, &declaration, "store i8 1, ptr addrspace(1) @g")
}

fn matrix(rows: impl Display, columns: u64) -> String {
    format!("target(\"spirv.CooperativeMatrixKHR\", float, 3, {rows}, {columns}, 2)")
}

/// A chain of functions, each of which calls the one before `count` times.
fn calls(depth: u64, count: u64, innermost: &str) -> Input {
    let calls = times(count, "call void @f$i() ");
    let chain = lines(depth, &format!("define void @f$j() {{ {calls} ret void }}"));
    let functions = format!("define void @f0() {{ {innermost} ret void }}\n{chain}");
    module(RUN, &functions, &format!("call void @f{depth}()"))
}

/// Each callee stands before its caller, so a pass follows the pointer through only one call.
fn traced_pointer(depth: u64) -> Input {
    let chain = lines(depth, "define void @f$j(ptr %p) { call void @f$i(ptr %p) ret void }");
    let code = format!("%p = alloca {}  call void @f{depth}(ptr %p)", matrix(8, 8));
    module(RESOLVE, &format!("define void @f0(ptr %p) {{ ret void }}\n{chain}"), &code)
}

/// The call becomes two instructions, and each has a copy of its location.
fn long_location(bytes: u64) -> Input {
    let function = format!("{} @__spirv_CompositeConstruct", matrix(8, 8));
    let call = format!("call {function}(float 1.0), !dbg !{{!\"{}\"}}", times(bytes, "a"));
    module(RESOLVE, &format!("declare {function}(float)"), &call)
}

/// Each becomes a dozen operations on vectors of 4,096 elements.
fn long_products(count: u64) -> Input {
    module(RUN, "", &lines(count, "mul <4096 x i128> undef, undef"))
}

fn element_pointers(types: u64) -> Input {
    let access = "%e$i = call ptr @__spirv_AccessChain(ptr %m$i, i64 0)  store float 0.0, ptr %e$i";
    let code = lines(types, &format!("%m$i = alloca {}  {access}", matrix("$j", 1)));
    module(RUN, "declare ptr @__spirv_AccessChain(ptr, i64)", &code)
}
