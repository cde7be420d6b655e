//! Runs a few lines of assembly in each invocation, on one `uvec4` of its own.

use spirula_interp::Interpreter;
use spirula_ir::{Descriptor, Module, Program, Specialization};
use spirula_runtime::{Address, Buffer, Control, Dispatch, Memory, View};

pub const SUBGROUP_SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];

pub struct Kernel<'a> {
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// Execution modes and decorations.
    pub header: &'a str,
    pub declarations: &'a str,
    /// Runs where the last word of the cell `%cell` is not zero, with the first two as `%x` and `%y`.
    /// `%r` replaces the cell.
    pub body: &'a str,
}

impl Default for Kernel<'_> {
    /// The last subgroup is partial at every size.
    fn default() -> Self {
        Self {
            workgroup_size: [5, 3, 9],
            subgroup_size: 32,
            header: "",
            declarations: "",
            body: "",
        }
    }
}

impl Kernel<'_> {
    fn assembly(&self) -> String {
        let Self { workgroup_size: [x, y, z], header, declarations, body, .. } = self;
        let constants: String =
            (0..=8).map(|n| format!("%c{n} = OpConstant %uint {n}\n")).collect();
        format!(
            r#"OpCapability Shader
            %glsl = OpExtInstImport "GLSL.std.450"
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize {x} {y} {z}
            {header}
            OpDecorate %index_input BuiltIn LocalInvocationIndex
            OpDecorate %cells ArrayStride 16
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 0
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %bool = OpTypeBool
            %uint = OpTypeInt 32 0
            %float = OpTypeFloat 32
            %uvec3 = OpTypeVector %uint 3
            %uvec4 = OpTypeVector %uint 4
            %cells = OpTypeRuntimeArray %uvec4
            %block = OpTypeStruct %cells
            %to_block = OpTypePointer StorageBuffer %block
            %to_cell = OpTypePointer StorageBuffer %uvec4
            %to_index = OpTypePointer Input %uint
            {constants}
            %buffer = OpVariable %to_block StorageBuffer
            %index_input = OpVariable %to_index Input
            {declarations}
            %main = OpFunction %void None %signature
            %start = OpLabel
            %index = OpLoad %uint %index_input
            %place = OpAccessChain %to_cell %buffer %c0 %index
            %cell = OpLoad %uvec4 %place
            %x = OpCompositeExtract %uint %cell 0
            %y = OpCompositeExtract %uint %cell 1
            %flag = OpCompositeExtract %uint %cell 3
            %active = OpINotEqual %bool %flag %c0
            OpSelectionMerge %end None
            OpBranchConditional %active %body %end
            %body = OpLabel
            {body}
            OpStore %place %r
            OpBranch %end
            %end = OpLabel
            OpReturn
            OpFunctionEnd"#
        )
    }

    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// The cells afterwards, if each starts as `cell` of its index.
    pub fn run(&self, groups: [u32; 3], cell: impl Fn(u32) -> [u32; 4]) -> Vec<[u32; 4]> {
        let spirv = spirula_spirv::Module::read("test.spvasm", self.assembly().as_bytes()).unwrap();
        let choices =
            Specialization { subgroup_size: Some(self.subgroup_size), ..Specialization::default() };
        let program = Program::new(&Module::import(&spirv).unwrap(), &choices).unwrap();
        program.module.verify().unwrap();
        let words = (0..self.invocations()).flat_map(cell);
        let mut buffer =
            Buffer::copy_of(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let descriptor = Descriptor { set: 0, binding: 0 };
        let dispatch = Dispatch {
            groups,
            push: Vec::new(),
            buffers: vec![(Address::new(1 << 32).unwrap(), Memory::new(&mut buffer).unwrap())],
            views: vec![View { descriptor, element: 0, buffer: 0, offset: 0, range: None }],
        };
        let pipeline = Interpreter::new(1.try_into().ok()).unwrap().load(program).unwrap();
        pipeline.run(&dispatch, &Control::default()).unwrap();
        let cells = buffer.as_chunks().0.iter();
        cells.map(|&bytes| words_of(u128::from_le_bytes(bytes))).collect()
    }
}

pub fn words_of(bits: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (bits >> shift) as u32)
}

/// Makes `%r` of `%v`, which has type `ty`, by adding zeros.
pub fn widen(ty: &str) -> &'static str {
    match ty {
        "%bool" => {
            "%n = OpSelect %uint %v %c1 %c0  %r = OpCompositeConstruct %uvec4 %n %c0 %c0 %c0"
        }
        "%uint" => "%r = OpCompositeConstruct %uvec4 %v %c0 %c0 %c0",
        _ => "%r = OpCopyObject %uvec4 %v",
    }
}

/// The ballot of the lanes below `size` that satisfy `holds`.
pub fn ballot(size: u32, holds: impl Fn(u32) -> bool) -> u128 {
    (0..size).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum()
}
