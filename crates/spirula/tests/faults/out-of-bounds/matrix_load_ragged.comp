// A 16-row matrix load starts at row 16 of 24.
// check: --groups 2 --zeros x=24x16 --zeros y=32x16 --push rows=24
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint rows; };

void main() {
    uint g = gl_WorkGroupID.x;
#ifdef FIXED
    uint first = min(g * 16, rows - 16);
#else
    uint first = g * 16;
#endif
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
    coopMatLoad(tile, x, first * 16, 16, gl_CooperativeMatrixLayoutRowMajor);  //~ error out-of-bounds
    coopMatStore(tile * 2.0, y, g * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
}
