// A matrix is loaded from a tile whose last columns are unset, and they enter every sum.
// check: --groups 1 --zeros x=192 --zeros y=256 --push k=12
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint k; };
shared float16_t tile[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    for (uint e = t; e < 256; e += 32) {
        if (e % 16 < k) tile[e] = x[e / 16 * k + e % 16];
#ifdef FIXED
        else tile[e] = 0.0hf;
#endif
    }
    barrier();
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopMatLoad(a, tile, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b =
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(1.0);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    sum = coopMatMulAdd(a, b, sum);
    coopMatStore(sum, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error uninitialized
}
