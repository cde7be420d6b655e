// Each subgroup gives its own offset to the load of a matrix of workgroup scope.
// check: --groups 1 --zeros x=2048 --zeros y=1024
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator> sum;
#ifdef FIXED
    coopMatLoad(sum, x, gl_WorkGroupID.x * 1024, 32, gl_CooperativeMatrixLayoutRowMajor);
#else
    coopMatLoad(sum, x, gl_SubgroupID * 1024, 32, gl_CooperativeMatrixLayoutRowMajor);  //~ error non-uniform
#endif
    coopMatStore(sum, y, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
}
