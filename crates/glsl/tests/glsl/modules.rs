//! What the SPIR-V says, where no run on the interpreter can show it.

use spirula_glsl::Options;
use spirula_spirv::Module;

use super::{enable, options};

fn spirv(extensions: &str, code: &str, options: &Options) -> Module {
    let text = format!("#version 460\n{}{code}", enable(extensions));
    spirula_glsl::compile("k.comp", text.as_bytes(), options).unwrap().into_spirv().unwrap()
}

fn assembly(module: &Module) -> String {
    let mut text = Vec::new();
    module.disassemble(&mut text, Default::default()).unwrap();
    String::from_utf8(text).unwrap()
}

/// Each part is the start and the end of a line, with `..` between. After `!`, there is no such line.
#[track_caller]
fn check(module: Module, parts: &[&str]) {
    let text = assembly(&module);
    for part in parts {
        let pattern = part.trim_start_matches('!');
        let (start, end) = pattern.split_once("..").unwrap_or((pattern, ""));
        let is_there = text.lines().any(|line| line.contains(start) && line.ends_with(end));
        assert!(is_there != part.starts_with('!'), "{part}\n{text}");
    }
}

#[test]
fn types_that_are_only_stored_ask_only_for_storage() {
    let code = "layout(binding = 0) buffer B { float16_t h[4]; uint8_t b[4]; };
        void main() { h[0] = float16_t(0.0); h[1] = float16_t(int(b[0])); b[1] = uint8_t(float(h[2])); }";
    check(
        spirv("EXT_shader_16bit_storage EXT_shader_8bit_storage", code, &options(&[])),
        &[
            "OpCapability StorageBuffer16BitAccess",
            "OpCapability StorageBuffer8BitAccess",
            "!OpCapability Float16",
            "!OpCapability Int8",
        ],
    );
}

#[test]
fn an_atomic_for_one_invocation_is_relaxed() {
    let code = "shared uint n; void main() {
        atomicAdd(n, 1, gl_ScopeInvocation, gl_StorageSemanticsShared, gl_SemanticsAcquire); }";
    let module = spirv("KHR_memory_scope_semantics", code, &options(&[]));
    check(module, &["OpAtomicIAdd..%uint_4 %uint_0 %uint_1"]);
}

#[test]
fn coherence_is_spelt_for_the_memory_model() {
    let code = |scope| {
        format!(
            "layout(binding = 0) coherent buffer B {{ uint x, y; }};
        void main() {{ x = y; atomicAdd(x, 1, gl_Scope{scope}, 0, 0); }}"
        )
    };
    let module = |scope| spirv("KHR_memory_scope_semantics", &code(scope), &options(&[]));
    check(module("Device"), &["OpMemoryModel..GLSL450", "OpMemberDecorate %B 0 Coherent"]);
    check(
        module("QueueFamily"),
        &[
            "OpMemoryModel..Vulkan",
            "!Coherent",
            "OpLoad..MakePointerVisible|NonPrivatePointer %uint_5",
            "OpStore..MakePointerAvailable|NonPrivatePointer %uint_5",
        ],
    );
}

#[test]
fn references_say_how_they_are_aligned() {
    let code = "layout(buffer_reference, buffer_reference_align = 32) buffer R { vec2 a; float b; float c[]; };
        layout(push_constant) uniform P { R r; };
        void main() { r.b = r.a.x + r.a[1]; r.a = vec2(r.c[0]); }";
    check(
        spirv("EXT_buffer_reference", code, &options(&[])),
        &[
            "OpMemoryModel PhysicalStorageBuffer64",
            "OpStore..Aligned 8",
            "OpStore..Aligned 32",
            "OpLoad..Aligned 4",
        ],
    );
}

#[test]
fn cooperative_matrices_keep_their_operands_in_order() {
    let code = "layout(constant_id = 0) const uint M = 16;
        layout(binding = 0) buffer B { int words[]; };
        void main() {
            coopmat<int8_t, gl_ScopeSubgroup, M, 32, gl_MatrixUseA> a;
            coopmat<uint8_t, gl_ScopeSubgroup, 32, 8, gl_MatrixUseB> b;
            coopMatLoad(a, words, 5, 77, gl_CooperativeMatrixLayoutColumnMajor);
            coopMatStore(coopMatMulAdd(a, b, coopmat<int, gl_ScopeSubgroup, M, 8, gl_MatrixUseAccumulator>(0)), words, 0, 9, 0);
        }";
    check(
        spirv("KHR_cooperative_matrix EXT_shader_explicit_arithmetic_types", code, &options(&[])),
        &[
            "OpTypeCooperativeMatrixKHR %char %uint_3 %M %uint_32 %uint_0",
            "OpAccessChain..%int_0 %uint_5",
            "OpCooperativeMatrixLoadKHR..%int_1 %uint_77 None",
            "OpCooperativeMatrixStoreKHR..%int_0 %uint_9 None",
            "OpCooperativeMatrixMulAddKHR.. MatrixASignedComponentsKHR|MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR",
        ],
    );
}

#[test]
fn attributes_and_qualifiers_reach_the_module() {
    let code = "layout(binding = 0) buffer B { float x; } many[];
        layout(binding = 1) buffer C { float x; } three[];
        void main() [[maximally_reconverges]] {
            [[unroll]] for (int i = 0; i < 2; i++) { precise float p = many[nonuniformEXT(i)].x * 3.0; three[2].x = p; }
        }";
    let extensions =
        "EXT_control_flow_attributes EXT_maximal_reconvergence EXT_nonuniform_qualifier";
    check(
        spirv(extensions, code, &options(&[])),
        &[
            "OpExecutionMode %main MaximallyReconvergesKHR",
            "OpLoopMerge..Unroll",
            "OpDecorate..NoContraction",
            "OpDecorate..NonUniform",
            "OpCapability StorageBufferArrayNonUniformIndexing",
            "OpTypeRuntimeArray %B",
            "OpTypeArray %C %uint_3",
        ],
    );
}

#[test]
fn options_choose_what_is_kept() {
    let code = "buffer A { int a; } used; layout(binding = 0) buffer B { int b; } unused;
        void uncalled() {}
        void main() { used.a = 1; }";
    let plain = Options { auto_bind: true, ..options(&[]) };
    check(
        spirv("", code, &plain),
        &["OpDecorate %used Binding 1", "%unused", "!uncalled", "!OpLine"],
    );
    let all = Options { optimize: true, library: true, debug_lines: true, ..plain };
    check(spirv("", code, &all), &["!%unused", "%uncalled", "OpLine.. 4 23"]);
}
