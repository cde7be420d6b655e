// A column-major store takes its stride from a height of 18 floats.
// check: --groups 1 --zeros y=320 --push height=18
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#pragma use_vulkan_memory_model
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint height; };

void main() {
#ifdef FIXED
    uint stride = (height + 3) / 4 * 4;
#else
    uint stride = height;
#endif
    coopMatStore(coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1.0), y, 0, stride, gl_CooperativeMatrixLayoutColumnMajor);  //~ error misaligned
}
