// The stride of a matrix store counts floats, where the array's elements are vec4.
// check: --groups 1 --zeros y=256:f32
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { vec4 y[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> ones =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1.0);
#ifdef FIXED
    coopMatStore(ones, y, 0, 16 / 4, gl_CooperativeMatrixLayoutRowMajor);
#else
    coopMatStore(ones, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error out-of-bounds
#endif
}
