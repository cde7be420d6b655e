//! Completes a few lines of SPIR-V assembly into a module.
//!
//! Some names declare themselves when first used:
//! - scalars and vectors: `%bool`, `%u8`, `%i32`, `%f16`, `%u32x3`;
//! - constants: `%u32_7`, `%u64_0xFF`, `%f32_2`, and `%i32_m1` for -1;
//! - pointers: `%Function_u32`, `%StorageBuffer_Block`.
//!
//! `%lane` is the local invocation index, and `%id` counts invocations along x through all
//! workgroups. Five kinds of line stand for several instructions:
//! - `put TYPE %value` adds a scalar's bits to what the invocation reports;
//! - `column TYPE %value` writes them to a column of their own instead, which compiles faster;
//! - `%value = get CLASS TYPE %base INDEX...` loads through an access chain;
//! - `set CLASS TYPE %value %base INDEX...` stores through one;
//! - `show CLASS TYPE %base INDEX...` is a `get` and a `put`.

use std::collections::HashSet;

/// The 64-bit words of each invocation's report: a count, and then the values.
pub const REPORT_WORDS: usize = 64;

const CAPABILITIES: &str = "Shader Int8 Int16 Int64 Float16 Float64 Int64Atomics
    StorageBuffer8BitAccess StorageBuffer16BitAccess PhysicalStorageBufferAddresses VariablePointers
    RuntimeDescriptorArray ShaderNonUniform StorageBufferArrayNonUniformIndexing
    AtomicFloat32AddEXT AtomicFloat64AddEXT AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT
    GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformClustered
    GroupNonUniformVote GroupNonUniformShuffleRelative GroupNonUniformQuad";

const EXTENSIONS: &str = "KHR_8bit_storage KHR_physical_storage_buffer KHR_non_semantic_info
    EXT_descriptor_indexing EXT_shader_atomic_float_add EXT_shader_atomic_float_min_max";

const DECLARATIONS: &str = "
    %void = OpTypeVoid
    %true = OpConstantTrue %bool
    %false = OpConstantFalse %bool
    %Main = OpTypeFunction %void
    %Put = OpTypeFunction %void %u64
    %local_index = OpVariable %Input_u32 Input
    OpDecorate %local_index BuiltIn LocalInvocationIndex
    %group_id = OpVariable %Input_u32x3 Input
    OpDecorate %group_id BuiltIn WorkgroupId";

/// A block with a runtime array of `ty`, which is named `%{name}_array`, as the type `%{name}`.
pub fn array_block(name: &str, ty: &str, stride: u32) -> String {
    format!(
        "%{name}_array = OpTypeRuntimeArray %{ty}
         OpDecorate %{name}_array ArrayStride {stride}
         {}",
        block(name, &[(&format!("{name}_array"), 0)])
    )
}

/// A block with members of these types at these offsets.
pub fn block(name: &str, members: &[(&str, u32)]) -> String {
    format!("{}\nOpDecorate %{name} Block\n", structure(name, members))
}

pub fn structure(name: &str, members: &[(&str, u32)]) -> String {
    let (mut types, mut offsets) = (String::new(), String::new());
    for (index, (ty, offset)) in members.iter().enumerate() {
        types += &format!(" %{ty}");
        offsets += &format!("OpMemberDecorate %{name} {index} Offset {offset}\n");
    }
    format!("%{name} = OpTypeStruct{types}\n{offsets}")
}

pub fn array(name: &str, element: &str, count: u32, stride: u32) -> String {
    format!(
        "%{name} = OpTypeArray %{element} %u32_{count}\nOpDecorate %{name} ArrayStride {stride}\n"
    )
}

/// A global variable, at this binding if its class has descriptors.
pub fn variable(name: &str, class: &str, ty: &str, binding: u32) -> String {
    let mut text = format!("%{name} = OpVariable %{class}_{ty} {class}\n");
    if matches!(class, "Uniform" | "StorageBuffer") {
        text +=
            &format!("OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}\n");
    }
    text
}

/// The parts of a module that a test writes.
#[derive(Clone, Default)]
pub struct Source {
    /// Anything that stands outside functions, in any order but that of use.
    pub declarations: String,
    pub functions: String,
    /// The entry point, without its first label and its last `OpReturn`.
    pub body: String,
    pub workgroup_size: [u32; 3],
    /// Whether the module is SPIR-V 1.3, the last version with `BufferBlock`.
    pub old: bool,
}

impl Source {
    /// Also gives the number of columns, each of which has room for `invocations`.
    pub fn complete(&self, invocations: u32) -> (String, u32) {
        let mut sections = Sections { invocations, ..Sections::default() };
        let reports = array_block("Reports", "u64", 8)
            + "%reports = OpVariable %StorageBuffer_Reports StorageBuffer
               OpDecorate %reports DescriptorSet 1
               OpDecorate %reports Binding 0
               %columns = OpVariable %StorageBuffer_Reports StorageBuffer
               OpDecorate %columns DescriptorSet 1
               OpDecorate %columns Binding 1";
        for line in [DECLARATIONS, &reports, &self.declarations].into_iter().flat_map(str::lines) {
            sections.declare(line.trim());
        }
        self.code().lines().for_each(|line| sections.code(line.trim()));
        let list = |prefix: &str, names: &str, suffix: &str| -> String {
            names.split_whitespace().map(|name| format!("{prefix}{name}{suffix}\n")).collect()
        };
        let [x, y, z] = self.workgroup_size;
        let Sections { features, modes, strings, annotations, globals, variables, code, .. } =
            &sections;
        let (minor, interface) =
            if self.old { (3, "%local_index %group_id") } else { (6, &**variables) };
        let text = format!(
            "; SPIR-V\n; Version: 1.{minor}\n{}{features}{}\
             %printf = OpExtInstImport \"NonSemantic.DebugPrintf\"\n\
             %glsl = OpExtInstImport \"GLSL.std.450\"\n\
             OpMemoryModel PhysicalStorageBuffer64 GLSL450\n\
             OpEntryPoint GLCompute %main \"main\" {interface}\n\
             OpExecutionMode %main LocalSize {x} {y} {z}\n\
             {modes}{strings}{annotations}{globals}{code}",
            list("OpCapability ", CAPABILITIES, ""),
            list("OpExtension \"SPV_", EXTENSIONS, "\""),
        );
        (text, sections.columns)
    }

    fn code(&self) -> String {
        let invocations: u32 = self.workgroup_size.iter().product();
        let identify = |prefix: &str| {
            format!(
                "%{prefix}lane = OpLoad %u32 %local_index
                 %{prefix}group = get Input u32 %group_id %u32_0
                 %{prefix}first = OpIMul %u32 %{prefix}group %u32_{invocations}
                 %{prefix}id = OpIAdd %u32 %{prefix}first %{prefix}lane"
            )
        };
        let (variables, body): (Vec<_>, Vec<_>) =
            self.body.lines().partition(|line| line.contains("OpVariable"));
        format!(
            "%put = OpFunction %void None %Put
             %put_bits = OpFunctionParameter %u64
             %put_entry = OpLabel
             {}
             %put_start = OpIMul %u32 %put_id %u32_{REPORT_WORDS}
             %put_before = get StorageBuffer u64 %reports %u32_0 %put_start
             %put_after = OpIAdd %u64 %put_before %u64_1
             %put_count = OpUConvert %u32 %put_after
             %put_place = OpIAdd %u32 %put_start %put_count
             set StorageBuffer u64 %put_after %reports %u32_0 %put_start
             set StorageBuffer u64 %put_bits %reports %u32_0 %put_place
             OpReturn\nOpFunctionEnd
             {}
             %main = OpFunction %void None %Main
             %entry = OpLabel\n{}\n{}\n{}\nOpReturn\nOpFunctionEnd",
            identify("put_"),
            self.functions,
            variables.join("\n"),
            identify(""),
            body.join("\n"),
        )
    }
}

#[derive(Default)]
struct Sections {
    features: String,
    modes: String,
    strings: String,
    annotations: String,
    globals: String,
    variables: String,
    code: String,
    declared: HashSet<String>,
    temporaries: u32,
    columns: u32,
    invocations: u32,
}

impl Sections {
    fn declare(&mut self, line: &str) {
        let section = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => return,
            ["OpCapability" | "OpExtension", ..] => &mut self.features,
            ["OpExecutionMode", ..] => &mut self.modes,
            ["OpDecorate" | "OpMemberDecorate", ..] => &mut self.annotations,
            [_, "=", "OpString", ..] => &mut self.strings,
            [name, ref rest @ ..] => {
                self.declared.insert(name.into());
                self.declare_names(line);
                if rest.contains(&"OpVariable") {
                    self.variables += &format!(" {name}");
                }
                &mut self.globals
            }
        };
        *section += &format!("{line}\n");
    }

    fn declare_names(&mut self, line: &str) {
        for word in line.split_whitespace() {
            if let Some(definition) = word.strip_prefix('%').and_then(definition)
                && !self.declared.contains(word)
            {
                self.declare(&format!("{word} = {definition}"));
            }
        }
    }

    fn code(&mut self, line: &str) {
        self.temporaries += 1;
        let new = format!("%t{}", self.temporaries);
        let chain = |class, ty, path: &[&str]| {
            format!("{new} = OpAccessChain %{class}_{ty} {}", path.join(" "))
        };
        let lines = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["put", "u64", value] => format!("{new} = OpFunctionCall %void %put {value}"),
            ["column", "u64", value] => {
                self.columns += 1;
                format!(
                    "{new} = OpIAdd %u32 %id %u32_{}
                     set StorageBuffer u64 {value} %columns %u32_0 {new}",
                    (self.columns - 1) * self.invocations
                )
            }
            [keep @ ("put" | "column"), ty, value] => match ty.split_at(1) {
                ("b", _) => {
                    format!("{new} = OpSelect %u64 {value} %u64_1 %u64_0\n{keep} u64 {new}")
                }
                ("u", _) => format!("{new} = OpUConvert %u64 {value}\n{keep} u64 {new}"),
                (_, bits) => format!("{new} = OpBitcast %u{bits} {value}\n{keep} u{bits} {new}"),
            },
            [value, "=", "get", class, ty, ref path @ ..] => {
                format!(
                    "{}\n{value} = OpLoad %{ty} {new}{}",
                    chain(class, ty, path),
                    aligned(class)
                )
            }
            ["set", class, ty, value, ref path @ ..] => {
                format!("{}\nOpStore {new} {value}{}", chain(class, ty, path), aligned(class))
            }
            ["show", class, ty, ref path @ ..] => {
                format!("{new} = get {class} {ty} {}\nput {ty} {new}", path.join(" "))
            }
            _ => {
                self.declare_names(line);
                return self.code += &format!("{line}\n");
            }
        };
        lines.lines().for_each(|line| self.code(line));
    }
}

/// An access through a device address has to state its alignment.
fn aligned(class: &str) -> &str {
    if class == "PhysicalStorageBuffer" { " Aligned 4" } else { "" }
}

/// The definition of a name that declares itself.
fn definition(name: &str) -> Option<String> {
    const CLASSES: &str =
        "Function Private Workgroup Input Uniform StorageBuffer PushConstant PhysicalStorageBuffer";
    match (name.split_once('_'), name.split_once('x')) {
        (Some((class, ty)), _) if CLASSES.split(' ').any(|each| each == class) => {
            Some(format!("OpTypePointer {class} %{ty}"))
        }
        (Some((ty, value)), _) => {
            scalar(ty).map(|_| format!("OpConstant %{ty} {}", value.replace('m', "-")))
        }
        (_, Some((ty, count))) => scalar(ty).map(|_| format!("OpTypeVector %{ty} {count}")),
        _ => scalar(name),
    }
}

fn scalar(name: &str) -> Option<String> {
    match name.split_at_checked(1)? {
        ("b", "ool") => Some("OpTypeBool".into()),
        ("u", bits @ ("8" | "16" | "32" | "64")) => Some(format!("OpTypeInt {bits} 0")),
        ("i", bits @ ("8" | "16" | "32" | "64")) => Some(format!("OpTypeInt {bits} 1")),
        ("f", bits @ ("16" | "32" | "64")) => Some(format!("OpTypeFloat {bits}")),
        _ => None,
    }
}

/// Runs `then` where `condition` holds. Its labels start with `name`.
pub fn when(name: &str, condition: &str, then: &str) -> String {
    format!(
        "OpSelectionMerge %{name}_end None
         OpBranchConditional {condition} %{name}_then %{name}_end
         %{name}_then = OpLabel
         {then}
         OpBranch %{name}_end
         %{name}_end = OpLabel\n"
    )
}

/// Runs `body` with `%{name}` counting from 0 up to `count`. It may branch to `%{name}_next` or
/// `%{name}_end`. `phis` stand in the header, which is entered from `%{name}_start`.
pub fn repeat(name: &str, count: &str, phis: &str, body: &str) -> String {
    format!(
        "OpBranch %{name}_start
         %{name}_start = OpLabel
         OpBranch %{name}_head
         %{name}_head = OpLabel
         %{name} = OpPhi %u32 %u32_0 %{name}_start %{name}_following %{name}_next
         {phis}
         %{name}_more = OpULessThan %bool %{name} {count}
         OpLoopMerge %{name}_end %{name}_next None
         OpBranchConditional %{name}_more %{name}_body %{name}_end
         %{name}_body = OpLabel
         {body}
         OpBranch %{name}_next
         %{name}_next = OpLabel
         %{name}_following = OpIAdd %u32 %{name} %u32_1
         OpBranch %{name}_head
         %{name}_end = OpLabel\n"
    )
}

/// Workgroup scope, with acquire and release of workgroup memory.
pub const BARRIER: &str = "OpControlBarrier %u32_2 %u32_2 %u32_0x108";
