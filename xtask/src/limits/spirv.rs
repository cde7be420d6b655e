//! Modules past SPIR-V's universal limits, and past those of the validator and the IR's import.

use spirula_random::hostile::EXTREMES;

use super::case::{Case, Input, MIB, TIB, case, lines, spirula, times};

const RUN: &str = "run k.spvasm --groups 1";
const NESTING: &str = "256 levels of nested control flow";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("a file", &[256 * MIB + 1, TIB], "256 MiB", |n| spirula("val k.spv").sparse("k.spv", "", n)),
    case("an instruction", &[65_534, 1_000_000], "65535 words", structure).invalid(),
    case("the bound on ids", &[4_194_304, 0xFFFF_FFFF], "limit of 4194303", bound).invalid(),
    case("members", &[16_384, 65_000], "16383", structure).invalid(),
    case("nested structs", &[254, 20_000], "255", |n| extreme("nested structs", n)).invalid(),
    case("parameters", &[256, 65_000], "255",
        |n| module(&format!("%F = OpTypeFunction %void {}", times(n, "%u32 ")), "")).invalid(),
    case("cases", &[16_384, 20_000], "16383", |n| extreme("cases", n)).invalid(),
    case("indexes", &[256, 65_000], "255",
        |n| module("", &format!("%x = OpCompositeExtract %u32 %one {}", times(n, "0 ")))).invalid(),
    case("global variables", &[65_536, 200_000], "65535", |n| variables("Private", n)).invalid(),
    case("local variables", &[524_288], "524287", |n| variables("Function", n)).invalid(),
    case("nested constructs", &[1024, 20_000], "1023", |n| extreme("nested ifs", n)).invalid(),
    case("targets of 2,000 decorations", &[2001, 60_000], "4000000 decorations", groups),
    case("entry points that share calls", &[1000, 50_000], "20000000 steps",
        |n| entry_points(n, 15_000)),
    case("entry points", &[1025, 100_000], "1024 entry points", |n| entry_points(n, 0)),
    case("decorations", &[257, 100_000], "256 decorations",
        |n| decorated(lines(n, "OpDecorateString %one UserSemantic \"$i\""))),
    case("nested arrays", &[65, 100_000], "64 levels of nested types",
        |n| module(&format!("%t0 = OpTypeBool {}", lines(n, "%t$j = OpTypeArray %t$i %one")), "")),
    case("nested ifs", &[257, 1023], NESTING, |n| extreme("nested ifs", n)),
    case("nested loops", &[257, 1023], NESTING, |n| extreme("nested loops", n)),
];

/// One of the modules that grow in one direction.
pub fn extreme(name: &str, size: u64) -> Input {
    let extreme = EXTREMES.iter().find(|it| it.name == name).expect("there is such a module");
    let text = extreme.assembly(size.try_into().expect("the size fits in a word"));
    spirula(RUN).flags("--zeros 0=64").file("k.spvasm", text)
}

/// A kernel of 1,024 invocations, by the sections that differ.
#[derive(Default)]
struct Parts {
    entry_points: String,
    decorations: String,
    declarations: String,
    code: String,
}

impl Parts {
    fn input(self) -> Input {
        let Self { entry_points, decorations, declarations, code } = self;
        let text = format!(
            "OpCapability Shader  OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\"
             {entry_points}
             OpExecutionMode %main LocalSize 1024 1 1
             {decorations}
             %void = OpTypeVoid  %Main = OpTypeFunction %void
             %u32 = OpTypeInt 32 0  %one = OpConstant %u32 1
             {declarations}
             %main = OpFunction %void None %Main  %entry = OpLabel
             {code}
             OpReturn  OpFunctionEnd"
        );
        spirula(RUN).file("k.spvasm", text)
    }
}

pub fn module(declarations: &str, code: &str) -> Input {
    Parts { declarations: declarations.into(), code: code.into(), ..Parts::default() }.input()
}

fn decorated(decorations: String) -> Input {
    Parts { decorations, ..Parts::default() }.input()
}

fn structure(members: u64) -> Input {
    module(&format!("%T = OpTypeStruct {}", times(members, "%u32 ")), "")
}

fn variables(class: &str, count: u64) -> Input {
    let ty = format!("%P = OpTypePointer {class} %u32\n");
    let variables = lines(count, &format!("%v$i = OpVariable %P {class}"));
    if class == "Function" { module(&ty, &variables) } else { module(&(ty + &variables), "") }
}

/// A binary that is only a header.
fn bound(bound: u64) -> Input {
    let header = [0x0723_0203, 0x1_0000, 0, bound as u32, 0];
    spirula("val k.spv").file("k.spv", header.map(u32::to_le_bytes).concat())
}

fn groups(targets: u64) -> Input {
    let (decorations, targets) =
        (lines(2000, "OpDecorate %group RelaxedPrecision"), times(targets, "%one "));
    decorated(format!("{decorations} %group = OpDecorationGroup  OpGroupDecorate %group {targets}"))
}

/// Each is the same function, which calls this many others.
fn entry_points(count: u64, callees: u64) -> Input {
    let callee = "%f$i = OpFunction %void None %Main  %b$i = OpLabel  OpReturn  OpFunctionEnd";
    let parts = Parts {
        entry_points: lines(count - 1, "OpEntryPoint GLCompute %main \"e$i\""),
        declarations: lines(callees, callee),
        code: lines(callees, "%r$i = OpFunctionCall %void %f$i"),
        ..Parts::default()
    };
    parts.input().flags("--entry main")
}
