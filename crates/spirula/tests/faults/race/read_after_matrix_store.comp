// Invocations read a stored matrix with no barrier, though any of them may have stored each element.
// check: --groups 1 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#pragma use_vulkan_memory_model
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float tile[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    coopMatStore(coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1.0), tile, 0, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ related
#ifdef FIXED
    barrier();
#endif
    for (uint e = t; e < 256; e += 32) y[e] = max(tile[e], 0.0);  //~ error race
}
