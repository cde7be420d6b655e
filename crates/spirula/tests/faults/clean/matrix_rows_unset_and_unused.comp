// Unset rows of A spoil only the rows of the product that are never copied out.
// check: --groups 1 --zeros x=160 --zeros y=160 --push rows=10
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint rows; };
shared float16_t tile[256];
shared float result[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    for (uint e = t; e < rows * 16; e += 32) tile[e] = x[e];
    barrier();
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopMatLoad(a, tile, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b =
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(1.0);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    coopMatStore(coopMatMulAdd(a, b, sum), result, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    for (uint e = t; e < rows * 16; e += 32) y[e] = result[e];
}
