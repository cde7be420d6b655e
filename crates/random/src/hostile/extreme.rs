//! Valid modules that grow in one direction.

/// A family of modules, one for each size.
#[derive(Clone, Copy)]
pub struct Extreme {
    pub name: &'static str,
    parts: fn(u32) -> Parts,
}

/// What a module has besides a buffer of words, of which `%x` is the first and `%c` a test of that.
#[derive(Default)]
struct Parts {
    declarations: String,
    variables: String,
    body: String,
    functions: String,
}

impl Extreme {
    /// `size` is at least 1.
    pub fn assembly(&self, size: u32) -> String {
        let Parts { declarations, variables, body, functions } = (self.parts)(size);
        format!(
            "OpCapability Shader  OpCapability LongVectorEXT  OpExtension \"SPV_EXT_long_vector\"
             OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\" %buffer %lane
             OpExecutionMode %main LocalSize 64 1 1
             OpDecorate %Words ArrayStride 4  OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
             OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0
             OpDecorate %lane BuiltIn LocalInvocationIndex  OpDecorate %spec SpecId 0
             %void = OpTypeVoid  %Main = OpTypeFunction %void  %bool = OpTypeBool  %u32 = OpTypeInt 32 0
             %zero = OpConstant %u32 0  %one = OpConstant %u32 1  %two = OpConstant %u32 2
             %size = OpConstant %u32 {size}  %spec = OpSpecConstant %u32 1
             %Words = OpTypeRuntimeArray %u32  %Block = OpTypeStruct %Words
             %ToBlock = OpTypePointer StorageBuffer %Block  %ToWord = OpTypePointer StorageBuffer %u32
             %ToInput = OpTypePointer Input %u32  %ToLocal = OpTypePointer Function %u32
             %Step = OpTypeFunction %u32 %u32
             %buffer = OpVariable %ToBlock StorageBuffer  %lane = OpVariable %ToInput Input
             {declarations}
             %main = OpFunction %void None %Main  %entry = OpLabel
             {variables}
             %id = OpLoad %u32 %lane  %p = OpAccessChain %ToWord %buffer %zero %id
             %x = OpLoad %u32 %p  %c = OpULessThan %bool %x %size
             {body}
             OpReturn  OpFunctionEnd
             {functions}"
        )
    }
}

/// A line for each step from `i` to `j`. It stops well before the text would be of a gigabyte.
fn steps(size: u32, line: impl Fn(u32, u32) -> String) -> String {
    (0..capped(size)).map(|i| line(i, i + 1) + "\n").collect()
}

fn capped(size: u32) -> u32 {
    size.min(20_000)
}

fn backwards(lines: String) -> String {
    lines.split_inclusive('\n').rev().collect()
}

fn body(body: String) -> Parts {
    Parts { body, ..Parts::default() }
}

fn add(i: u32) -> String {
    format!("%l{i} = OpLoad %u32 %p  %s{i} = OpIAdd %u32 %l{i} %x  OpStore %p %s{i}")
}

/// A chain of functions, each of which calls the next `calls` times.
fn calls(size: u32, calls: u32) -> Parts {
    let start = |i| {
        format!(
            "%f{i} = OpFunction %u32 None %Step  %v{i}_0 = OpFunctionParameter %u32  %b{i} = OpLabel"
        )
    };
    let function = |i, j| {
        let call = |k, l| format!("%v{i}_{l} = OpFunctionCall %u32 %f{j} %v{i}_{k}");
        format!("{} {} OpReturnValue %v{i}_{calls}  OpFunctionEnd", start(i), steps(calls, call))
    };
    let n = capped(size);
    let last =
        format!("{} %r = OpIMul %u32 %v{n}_0 %v{n}_0  OpReturnValue %r  OpFunctionEnd", start(n));
    Parts {
        functions: steps(size, function) + &last,
        ..body("%y = OpFunctionCall %u32 %f0 %x  OpStore %p %y".into())
    }
}

/// Copies a variable of the type `%T`, which `declarations` declare.
fn variable(declarations: String) -> Parts {
    Parts {
        declarations: declarations + "%ToT = OpTypePointer Function %T  %null = OpConstantNull %T",
        variables: "%a = OpVariable %ToT Function %null  %b = OpVariable %ToT Function".into(),
        ..body(
            "%t = OpLoad %T %a  %u = OpSelect %T %c %t %null  OpStore %b %u  OpCopyMemory %a %b"
                .into(),
        )
    }
}

/// Structs, each with this many `members` of the one before.
fn structs(size: u32, members: usize) -> Parts {
    let nested =
        steps(size, |i, j| format!("%t{j} = OpTypeStruct {}", format!("%t{i} ").repeat(members)));
    variable(format!("%t0 = OpTypeStruct %u32 {nested} %T = OpTypeStruct %t{}\n", capped(size)))
}

/// An array of `size` words in this storage class, indexed by what the buffer holds.
fn array(class: &str) -> Parts {
    let declarations = format!(
        "%T = OpTypeArray %u32 %size  %ToT = OpTypePointer {class} %T  %ToPart = OpTypePointer {class} %u32
         %a = OpVariable %ToT {class}"
    );
    let code = "%q = OpAccessChain %ToPart %a %x  OpStore %q %id
        %r = OpAccessChain %ToPart %a %id  %y = OpLoad %u32 %r  OpStore %p %y";
    Parts { declarations, ..body(code.into()) }
}

fn long_vector() -> Parts {
    let declarations = "%T = OpTypeVectorIdEXT %u32 %size  %null = OpConstantNull %T".into();
    let code = "%v = OpVectorInsertDynamic %T %null %id %x  %w = OpIMul %T %v %v
        %y = OpVectorExtractDynamic %u32 %w %id  OpStore %p %y";
    Parts { declarations, ..body(code.into()) }
}

fn loops(size: u32, bound: &str) -> Parts {
    let open = |i, j| {
        format!(
            "OpBranch %e{i}  %e{i} = OpLabel  OpBranch %h{i}  %h{i} = OpLabel  %i{i} = OpPhi %u32 %zero %e{i} %n{i} %k{i}  \
         %c{i} = OpULessThan %bool %i{i} {bound}  OpLoopMerge %m{i} %k{i} None  OpBranchConditional %c{i} %b{j} %m{i}  %b{j} = OpLabel"
        )
    };
    let close = |i, _| {
        format!(
            "OpBranch %k{i}  %k{i} = OpLabel  %n{i} = OpIAdd %u32 %i{i} %one  OpBranch %h{i}  %m{i} = OpLabel"
        )
    };
    body(steps(size, open) + &add(0) + "\n" + &backwards(steps(size, close)))
}

fn branch(i: u32) -> String {
    format!(
        "%k{i} = OpINotEqual %bool %x %id  OpSelectionMerge %m{i} None  OpBranchConditional %k{i} %t{i} %m{i}  %t{i} = OpLabel"
    )
}

fn early_return(i: u32) -> String {
    format!(
        "%l{i} = OpLoad %u32 %p  OpStore %p %id  %k{i} = OpIEqual %bool %l{i} %one
         OpSelectionMerge %m{i} None  OpBranchConditional %k{i} %t{i} %m{i}
         %t{i} = OpLabel  OpReturn  %m{i} = OpLabel"
    )
}

fn switch(size: u32, next: fn(u32) -> String) -> Parts {
    let cases = steps(size, |i, _| format!("{i} %k{i}"));
    let bodies = steps(size, |i, j| format!("%k{i} = OpLabel {} OpBranch {}", add(i), next(j)));
    let n = capped(size);
    body(format!(
        "OpSelectionMerge %m None  OpSwitch %x %k{n} {cases} {bodies} %k{n} = OpLabel  OpBranch %m  %m = OpLabel"
    ))
}

pub const EXTREMES: [Extreme; 20] = [
    Extreme {
        name: "nested ifs",
        parts: |size| {
            let close = steps(size, |i, _| format!("{} OpBranch %m{i}  %m{i} = OpLabel", add(i)));
            body(steps(size, |i, _| branch(i)) + &backwards(close))
        },
    },
    Extreme { name: "nested loops", parts: |size| loops(size, "%x") },
    Extreme { name: "nested counted loops", parts: |size| loops(size, "%two") },
    Extreme { name: "a long counted loop", parts: |_| loops(1, "%size") },
    Extreme {
        name: "ifs in a row",
        parts: |size| {
            body(steps(size, |i, _| {
                format!("{} {} OpBranch %m{i}  %m{i} = OpLabel", branch(i), add(i))
            }))
        },
    },
    Extreme { name: "early returns", parts: |size| body(steps(size, |i, _| early_return(i))) },
    Extreme {
        name: "barriers",
        parts: |size| {
            body(steps(size, |i, _| format!("{} OpControlBarrier %two %two %zero", add(i))))
        },
    },
    Extreme { name: "cases", parts: |size| switch(size, |_| "%m".into()) },
    Extreme { name: "cases that fall through", parts: |size| switch(size, |j| format!("%k{j}")) },
    Extreme { name: "a chain of calls", parts: |size| calls(size, 1) },
    Extreme { name: "a tree of calls", parts: |size| calls(size, 2) },
    Extreme {
        name: "a chain of squares",
        parts: |size| {
            let squares = steps(size, |i, j| {
                format!("%w{i} = OpIMul %u32 %v{i} %v{i}  %v{j} = OpIAdd %u32 %w{i} %v{i}")
            });
            body(format!(
                "%v0 = OpCopyObject %u32 %id {squares} %q = OpAccessChain %ToWord %buffer %zero %v{}  OpStore %q %x",
                capped(size)
            ))
        },
    },
    Extreme {
        name: "a chain of constants",
        parts: |size| {
            let sums =
                steps(size, |i, j| format!("%k{j} = OpSpecConstantOp %u32 IAdd %k{i} %k{i}"));
            Parts {
                declarations: format!("%k0 = OpSpecConstantOp %u32 Not %spec {sums}"),
                ..body(format!("OpStore %p %k{}", capped(size)))
            }
        },
    },
    Extreme {
        name: "variables",
        parts: |size| Parts {
            variables: steps(size, |i, _| format!("%v{i} = OpVariable %ToLocal Function")),
            ..body(format!(
                "{} {} OpBranch %m0  %m0 = OpLabel {}",
                branch(0),
                steps(size, |i, _| format!(
                    "%a{i} = OpLoad %u32 %p  OpStore %p %id  OpStore %v{i} %a{i}"
                )),
                steps(size, |i, _| format!("%b{i} = OpLoad %u32 %v{i}  OpStore %p %b{i}")),
            ))
        },
    },
    Extreme { name: "nested structs", parts: |size| structs(size, 1) },
    Extreme { name: "a tree of structs", parts: |size| structs(size, 2) },
    Extreme {
        name: "an array as a value",
        parts: |_| variable("%T = OpTypeArray %u32 %size\n".into()),
    },
    Extreme { name: "a long vector", parts: |_| long_vector() },
    Extreme { name: "a private array", parts: |_| array("Private") },
    Extreme { name: "a shared array", parts: |_| array("Workgroup") },
];
