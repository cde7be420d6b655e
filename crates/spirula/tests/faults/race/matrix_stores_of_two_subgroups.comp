// A workgroup meant as one subgroup of 64 is two of 32, which store different tiles to one place.
// check: --groups 1 --subgroup-size 32 --zeros y=512
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { float y[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(float(gl_SubgroupID + 1));
#ifdef FIXED
    coopMatStore(sum, y, gl_SubgroupID * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
#else
    coopMatStore(sum, y, gl_LocalInvocationID.x / 64 * 256, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error race
#endif
}
