#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Each element of a 16x16 matrix becomes 16 times its owner's lane, plus its index there.
#ifndef USE
#define USE gl_MatrixUseAccumulator
#endif
layout(local_size_x = 64) in;
layout(binding = 0) buffer Owners { float16_t owners[]; };

void main() {
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, USE> m;
    for (int i = 0; i < m.length(); i++) m[i] = float16_t(gl_SubgroupInvocationID * 16 + i);
    if (gl_SubgroupID == 0) coopMatStore(m, owners, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
