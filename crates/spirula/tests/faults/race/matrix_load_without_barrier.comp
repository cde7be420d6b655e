// A matrix load follows the stores that fill its tile with no barrier, in a single subgroup.
// check: --groups 1 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float tile[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    for (uint e = 0; e < 8; e++) tile[t * 8 + e] = float(t + 1);  //~ related
#ifdef FIXED
    barrier();
#endif
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum;
    coopMatLoad(sum, tile, 0, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error race
    coopMatStore(sum, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
