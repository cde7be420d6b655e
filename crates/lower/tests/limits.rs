//! A kernel past a limit is refused before lowering spends time or memory on it.

use spirula_base::ErrorKind;
use spirula_glsl::{Options, Target};
use spirula_ir::{SpecValue, Specialization};
use spirula_runtime::Kernel;

/// `code` follows the load of a matrix from `tile.words`, which is a cast of shared memory.
#[track_caller]
fn assert_refused(declarations: &str, code: &str, side: i128, words: &str) {
    let text = format!(
        "#version 460
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x_id = 0, local_size_y_id = 1) in;
        layout(binding = 0) buffer Data {{ float data[]; }};
        {declarations}
        shared struct {{ uvec4 words[64]; Rest rest; }} tile;
        void main() {{
            coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> m;
            coopMatLoad(m, tile.words, 0, 4, 0);
            coopMatStore(m, data, 0, 16, 0);
            {code}
        }}"
    );
    let options = Options { target: Target::vulkan(3), ..Options::default() };
    let module = spirula_glsl::compile("k.comp", text.as_bytes(), &options).unwrap().module;
    let constants = [0, 1].map(|id| (id, SpecValue::Int(side))).into();
    let choices = Specialization { constants, ..Specialization::default() };
    let lowered = spirula_lower::lower(&Kernel { module, spirv: None }, &choices, None);
    let error = lowered.map(drop).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(words), "{error}");
}

#[test]
fn a_workgroup_whose_size_overflows() {
    assert_refused("struct Rest { float x; };", "", 1 << 16, "invocations in a workgroup");
}

#[test]
fn shared_memory_that_is_too_large_to_take_apart() {
    let copy = "Rest rest = tile.rest; data[0] = rest.x[uint(data[1])];";
    assert_refused("struct Rest { float x[200000000]; };", copy, 8, "bytes of shared memory");
}

#[test]
fn calls_that_are_too_many_to_inline() {
    let callers = (1..=40).map(|it| format!("void f{it}() {{ f{0}(); f{0}(); }}\n", it - 1));
    let declarations = format!(
        "struct Rest {{ float x; }}; void f0() {{ data[0] += 1.0; }} {}",
        callers.collect::<String>()
    );
    assert_refused(&declarations, "f40();", 8, "once calls are inlined");
}
