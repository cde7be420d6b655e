// One elected lane stores a matrix that its whole subgroup holds.
// check: --groups 1 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1.0);
#ifndef FIXED
    if (!subgroupElect()) return;
#endif
    coopMatStore(sum, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error non-uniform
}
