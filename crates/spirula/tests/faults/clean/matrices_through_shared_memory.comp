// Two subgroups load tiles after a barrier, and store interleaved halves of the result.
// check: --groups 1 --zeros x=256 --zeros y=512
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float16_t tile[16 * 24];
shared float result[16 * 32];

void main() {
    uint t = gl_LocalInvocationID.x;
    for (uint e = t; e < 256; e += 64) tile[e / 16 * 24 + e % 16] = x[e] + float16_t(e);
    barrier();
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
    coopMatLoad(a, tile, 0, 24, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, tile, 0, 24, gl_CooperativeMatrixLayoutColumnMajor);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    sum = coopMatMulAdd(a, b, sum);
    coopMatStore(sum, result, gl_SubgroupID * 16, 32, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    for (uint e = t; e < 512; e += 64) y[e] = result[511 - e];
}
