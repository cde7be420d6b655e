// The loop assumes eight elements in each invocation, but subgroups of 64 leave four.
// check: --groups 1 --subgroup-size 64 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { float y[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
#ifdef FIXED
    for (int e = 0; e < sum.length(); e++) sum[e] = 1.0;
#else
    for (int e = 0; e < 8; e++) sum[e] = 1.0;  //~ error out-of-bounds
#endif
    coopMatStore(sum, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
