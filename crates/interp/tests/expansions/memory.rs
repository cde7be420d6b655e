//! Expansions that read or write memory, and float controls as a module declares them.

use crate::kernel::Kernel;

/// The cell of a lone invocation, which starts with `x` and `y`.
fn run(header: &str, declarations: &str, body: &str, [x, y]: [u32; 2]) -> [u32; 4] {
    let kernel = Kernel { workgroup_size: [1; 3], header, declarations, body, ..Kernel::default() };
    kernel.run([1; 3], |_| [x, y, 0, 1])[0]
}

#[test]
fn increments_and_decrements_give_the_old_value() {
    let body = "%p = OpInBoundsAccessChain %to_word %place %c0
        %a = OpAtomicIIncrement %uint %p %c1 %c0
        %b = OpAtomicIIncrement %uint %p %c1 %c0
        %c = OpAtomicIDecrement %uint %p %c1 %c0
        %d = OpLoad %uint %p
        %r = OpCompositeConstruct %uvec4 %a %b %c %d";
    let declarations = "%to_word = OpTypePointer StorageBuffer %uint";
    assert_eq!(run("", declarations, body, [u32::MAX, 0]), [u32::MAX, 0, 1, 0]);
}

#[test]
fn an_atomic_on_halves_adds_to_each() {
    let declarations = "%half = OpTypeFloat 16  %halves = OpTypeVector %half 2
        %to_halves = OpTypePointer Workgroup %halves  %sum = OpVariable %to_halves Workgroup";
    let body = "%a = OpBitcast %halves %x  %b = OpBitcast %halves %y
        OpStore %sum %a
        %old = OpAtomicFAddEXT %halves %sum %c2 %c0 %b
        %new = OpLoad %halves %sum
        %o = OpBitcast %uint %old  %n = OpBitcast %uint %new
        %r = OpCompositeConstruct %uvec4 %o %n %c0 %c0";
    // (1, 2) + (2, -1) = (3, 1)
    assert_eq!(
        run("", declarations, body, [0x4000_3C00, 0xBC00_4000]),
        [0x4000_3C00, 0x3C00_4200, 0, 0]
    );
}

#[test]
fn modf_and_frexp_store_their_second_results() {
    let declarations =
        "%to_float = OpTypePointer Private %float  %to_uint = OpTypePointer Private %uint
        %whole = OpVariable %to_float Private  %copy = OpVariable %to_float Private
        %exponent = OpVariable %to_uint Private  %vec3 = OpTypeVector %float 3";
    let body = "%f = OpBitcast %float %x
        %fraction = OpExtInst %float %glsl Modf %f %whole
        %significand = OpExtInst %float %glsl Frexp %f %exponent
        OpCopyMemory %copy %whole
        %w = OpLoad %float %copy  %e = OpLoad %uint %exponent
        %floats = OpCompositeConstruct %vec3 %fraction %w %significand
        %bits = OpBitcast %uvec3 %floats
        %r = OpCompositeConstruct %uvec4 %bits %e";
    let [fraction, whole, significand] = [-0.5, -6.0, -0.8125].map(f32::to_bits);
    assert_eq!(
        run("", declarations, body, [(-6.5f32).to_bits(), 0]),
        [fraction, whole, significand, 3]
    );
}

#[test]
fn pointers_into_one_array_compare_and_subtract() {
    let declarations = "%array = OpTypeArray %uvec3 %c8  %to_array = OpTypePointer Workgroup %array
        %to_element = OpTypePointer Workgroup %uvec3  %shared = OpVariable %to_array Workgroup";
    let body =
        "%a = OpAccessChain %to_element %shared %x  %b = OpAccessChain %to_element %shared %y
        %difference = OpPtrDiff %uint %a %b
        %equal = OpPtrEqual %bool %a %b  %e = OpSelect %uint %equal %c1 %c0
        %unequal = OpPtrNotEqual %bool %a %b  %u = OpSelect %uint %unequal %c1 %c0
        %r = OpCompositeConstruct %uvec4 %difference %e %u %c0";
    assert_eq!(run("", declarations, body, [2, 7]), [-5i32 as u32, 0, 1, 0]);
    assert_eq!(run("", declarations, body, [3, 3]), [0, 1, 0, 0]);
}

#[test]
fn float_controls_reach_constants_too() {
    let declarations = "%double = OpTypeFloat 64  %vec4 = OpTypeVector %float 4
        %tenth = OpSpecConstant %double 0.1  %tiny = OpSpecConstant %double 1e-40
        %a = OpSpecConstantOp %float FConvert %tenth  %b = OpSpecConstantOp %float FConvert %tiny
        %one = OpConstant %float 1  %little = OpConstant %float 1e-10";
    let body = "%c = OpFSub %float %one %little  %d = OpFConvert %float %tenth
        %floats = OpCompositeConstruct %vec4 %a %b %c %d  %r = OpBitcast %uvec4 %floats";
    let [tenth, tiny, one] = [0.1, 1e-40, 1.0].map(f32::to_bits);
    assert_eq!(run("", declarations, body, [0, 0]), [tenth, tiny, one, tenth]);
    let header =
        "OpExecutionMode %main RoundingModeRTZ 32  OpExecutionMode %main DenormFlushToZero 32";
    assert_eq!(run(header, declarations, body, [0, 0]), [tenth - 1, 0, one - 1, tenth - 1]);
}
