// The shared tile has no room for the padding in the stride of a matrix store.
// check: --groups 1 --zeros y=16
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#pragma use_vulkan_memory_model
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
#ifdef FIXED
shared float tile[16 * 20];
#else
shared float tile[16 * 16];
#endif

void main() {
    uint t = gl_LocalInvocationID.x;
    coopMatStore(coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1.0), tile, 0, 20, gl_CooperativeMatrixLayoutRowMajor);  //~ error out-of-bounds
    barrier();
    if (t < 16) y[t] = tile[t];
}
