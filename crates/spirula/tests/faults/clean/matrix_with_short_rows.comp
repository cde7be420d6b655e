// Rows of 8 bytes need only 8-byte alignment, and the last row ends with the buffer.
// check: --groups 1 --zeros x=376 --zeros y=128
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { int8_t x[]; };
layout(binding = 1) writeonly buffer Y { int8_t y[]; };

void main() {
    coopmat<int8_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseB> tile;
    coopMatLoad(tile, x, 8, 24, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(tile, y, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
