//! Kernels past the limits of the CPU engines. Most get there by a specialization constant.

use super::case::{Case, GIB, Input, KIB, case, lines, spirula, times};
use super::spirv::{extreme, module};

const PRIVATE: &str = "1048576 bytes of variables in one invocation";
const OWN_ELEMENTS: &str = "4096 elements of a cooperative matrix or vector";
const SCALARS: &str = "65536 scalars in one value";
const INSTRUCTIONS: &str = "4194304 scalar instructions";
const EXTENSIONS: &str = "KHR_cooperative_matrix KHR_memory_scope_semantics NV_cooperative_vector \
    ARM_tensors EXT_debug_printf EXT_long_vector";
/// Of an array that is written and read where the compiler cannot tell.
const USE: &str = "a[x[0]] = 1; x[1] = a[x[2]];";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("invocations", &[1025, 4 * GIB - 1], "1024 invocations",
        |n| kernel(1, "", "").flags(&format!("--spec 1={n}"))),
    case("the subgroup size", &[256, 2 * GIB], "from 4 to 128",
        |n| kernel(1, "", "").flags(&format!("--subgroup-size {n}"))),
    case("shared words", &[256 * KIB + 1, 4 * GIB - 1], "1048576 bytes of shared memory",
        |n| kernel(n, "shared uint a[N];", USE)),
    case("private words", &[256 * KIB + 1, 4 * GIB - 1], PRIVATE, |n| kernel(n, "uint a[N];", USE)),
    case("a private cube", &[65, 4 * GIB - 1], PRIVATE,
        |n| kernel(n, "", "uint a[N][N][N]; a[x[0]][0][0] = 1; x[1] = a[x[2]][0][0];")),
    case("private words in 1,024 invocations", &[64 * KIB + 1, 256 * KIB], "268435456 bytes",
        |n| kernel(n, "uint a[N];", USE).flags("--spec 1=1024")),
    case("push constants", &[1025, 500_000_000], "4096 bytes of push constants",
        |n| kernel(n, "layout(push_constant) uniform P { uint a[N]; };", "x[0] = a[x[1]];")),
    case("rows of a matrix", &[4097, 4 * GIB - 1], OWN_ELEMENTS, |n| {
        let ty = "coopmat<uint, gl_ScopeSubgroup, N, 32, gl_MatrixUseAccumulator>";
        kernel(n, "", &format!("coopMatStore({ty}(1), x, 0, 32, 0);"))
    }),
    case("a cooperative vector", &[4097, 4 * GIB - 1], OWN_ELEMENTS,
        |n| kernel(n, "", "coopvecNV<uint, N> v; coopVecLoadNV(v, x, 0); coopVecStoreNV(v, x, 16);")),
    case("dimensions of a tensor", &[33, 2_000_000_000], "32 dimensions", |n| {
        let tensor = format!("layout(binding = 1) uniform tensorARM<float, {n}> t;");
        kernel(1, &tensor, "x[0] = tensorSizeARM(t, 0);")
    }),
    case("an array as a value", &[65_537, 250_000], SCALARS,
        |n| kernel(n, "shared uint a[N];", "uint b[N] = a; x[0] = b[x[1]];")),
    case("a long vector", &[65_537, 4 * GIB - 1], SCALARS, |n| extreme("a long vector", n)),
    case("exponential structs", &[17, 60], SCALARS, |n| extreme("a tree of structs", n)),
    case("a logical copy", &[32_769, 65_536], "524288 parts of composites", logical_copy),
    case("exponential inlining", &[21, 200], INSTRUCTIONS, |n| extreme("a tree of calls", n)),
    case("exponential inlining in GLSL", &[22, 200], INSTRUCTIONS, |n| {
        let functions = lines(n, "void f$j() { f$i(); f$i(); }");
        kernel(1, &format!("void f0() {{ x[0]++; }}\n{functions}"), &format!("f{n}();"))
    }),
    case("products of large matrices", &[200, 10_000], "more than", |n| {
        let ty = |used| format!("coopmat<uint, gl_ScopeSubgroup, 256, 256, gl_MatrixUse{used}>");
        let [a, b, c] = ["A", "B", "Accumulator"].map(ty);
        let products = lines(n, "c = coopMatMulAdd(a, b, c);");
        kernel(1, "", &format!("{a} a; {b} b; {c} c; {products} coopMatStore(c, x, 0, 256, 0);"))
    }),
    case("sines of a long vector", &[100, 10_000], INSTRUCTIONS, |n| {
        let sines = lines(n, "v = sin(v);");
        kernel(1, "", &format!("vector<float, 4096> v; v[x[0]] = 1; {sines} x[0] = uint(v[x[1]]);"))
    }),
    case("nested calls", &[257, 20_000], "256 levels", |n| extreme("a chain of calls", n)),
    case("a width in debugPrintf", &[1000, u64::MAX], "3 digits",
        |n| kernel(1, "", &format!("debugPrintfEXT(\"%{n}u\", x[0]);"))),
    case("interpreted scalars", &[2, 30], "16777216 scalars", large_arguments),
    case("interpreted state", &[9, 30], "4294967296 bytes of interpreter state", large_values),
    case("checked accesses", &[262_145, 500_000], "262144 instructions that access", |n| {
        let text = format!("#version 460\nshared int a;\nvoid main() {{ {} }}", lines(n, "a = 1;"));
        spirula("check k.comp --groups 1").file("k.comp", text)
    }),
    case("descriptors in an array", &[65_537, 4 * GIB - 1], "65536 descriptors",
        |n| kernel(n, "layout(binding = 1) buffer A { uint a; } all[N];", "all[x[0]].a = 1;")),
];

/// It has a buffer `x`, and the constant `N`. Constant 1 is its number of invocations.
fn kernel(n: u64, declarations: &str, statements: &str) -> Input {
    let extension = |name| format!("#extension GL_{name} : require\n");
    let extensions: String = EXTENSIONS.split(' ').map(extension).collect();
    let text = format!(
        "#version 460\n{extensions}
         layout(constant_id = 0) const uint N = 1;
         layout(local_size_x = 32, local_size_x_id = 1) in;
         layout(binding = 0) buffer X {{ uint x[]; }};
         {declarations}
         void main() {{ x[3] = N; {statements} }}"
    );
    spirula(format!("run k.comp --groups 1 --zeros 0=64 --spec 0={n}")).file("k.comp", text)
}

/// Between two arrays of this length, whose elements are seven structs deep.
fn logical_copy(length: u64) -> Input {
    let chains = lines(6, "%a$j = OpTypeStruct %a$i  %b$j = OpTypeStruct %b$i");
    let declarations = format!(
        "%a0 = OpTypeStruct %u32  %b0 = OpTypeStruct %u32  {chains} %n = OpConstant %u32 {length}
         %A = OpTypeArray %a6 %n  %B = OpTypeArray %b6 %n  %P = OpTypePointer Function %A"
    );
    module(
        &declarations,
        "%v = OpVariable %P Function  %a = OpLoad %A %v  %b = OpCopyLogical %B %a",
    )
}

/// A type `%T` of as many scalars as a value may have.
const LARGEST: &str = "%n = OpConstant %u32 65536  %T = OpTypeArray %u32 %n";

/// Calls that each pass 255 of the largest values.
fn large_arguments(calls: u64) -> Input {
    let declarations = format!(
        "{LARGEST}  %null = OpConstantNull %T  %F = OpTypeFunction %void {}
         %f = OpFunction %void None %F {} %body = OpLabel  OpReturn  OpFunctionEnd",
        times(255, "%T "),
        lines(255, "%p$i = OpFunctionParameter %T"),
    );
    let call = format!("%r$i = OpFunctionCall %void %f {}", times(255, "%null "));
    module(&declarations, &lines(calls, &call)).flags("--engine interp")
}

/// So many of the largest values, all live at once.
fn large_values(count: u64) -> Input {
    let (loads, stores) = (lines(count, "%x$i = OpLoad %T %v"), lines(count, "OpStore %v %x$i"));
    let code = format!("%v = OpVariable %P Function  {loads} {stores}");
    module(&format!("{LARGEST}  %P = OpTypePointer Function %T"), &code).flags("--engine interp")
}
