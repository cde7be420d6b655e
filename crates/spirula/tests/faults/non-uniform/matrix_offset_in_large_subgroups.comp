// The tile is chosen for each 32 invocations, so a subgroup of 64 loads from two places.
// check: --groups 1 --subgroup-size 64 --zeros x=512 --zeros y=512
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
#ifdef FIXED
    uint tile = gl_SubgroupID;
#else
    uint tile = gl_LocalInvocationID.x / 32;
#endif
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum;
    coopMatLoad(sum, x, tile * 256, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error non-uniform
    coopMatStore(sum, y, gl_SubgroupID * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
}
