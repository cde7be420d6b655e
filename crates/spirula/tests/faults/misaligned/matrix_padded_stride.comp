// Padding against bank conflicts makes the stride of a matrix load 34 bytes.
// check: --groups 1 --zeros x=256 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
#ifdef FIXED
const uint STRIDE = 16 + 8;
#else
const uint STRIDE = 16 + 1;
#endif
shared float16_t tile[16 * STRIDE];

void main() {
    uint t = gl_LocalInvocationID.x;
    for (uint e = t; e < 256; e += 32) tile[e / 16 * STRIDE + e % 16] = x[e];
    barrier();
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopMatLoad(a, tile, 0, STRIDE, gl_CooperativeMatrixLayoutRowMajor);  //~ error misaligned
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b =
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(1.0);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    coopMatStore(coopMatMulAdd(a, b, sum), y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
