// Subgroups multiply a different number of times, with subgroup barriers around their own tiles.
// check: --groups 1 --zeros y=512
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float16_t tiles[2 * 256];

void main() {
    uint lane = gl_SubgroupInvocationID;
    uint first = gl_SubgroupID * 256;
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b =
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(1.0);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    for (uint trip = 0; trip <= gl_SubgroupID; trip++) {
        for (uint e = 0; e < 8; e++) tiles[first + lane * 8 + e] = float16_t(lane + trip);
        subgroupBarrier();
        coopMatLoad(a, tiles, first, 16, gl_CooperativeMatrixLayoutRowMajor);
        sum = coopMatMulAdd(a, b, sum);
        subgroupBarrier();
    }
    coopMatStore(sum, y, first, 16, gl_CooperativeMatrixLayoutRowMajor);
}
