// A matrix load starts 8 bytes into the buffer, after a header.
// check: --groups 1 --zeros x=260 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
#ifdef FIXED
const uint HEADER = 4;
#else
const uint HEADER = 2;
#endif

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
    coopMatLoad(tile, x, HEADER, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error misaligned
    coopMatStore(tile, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
