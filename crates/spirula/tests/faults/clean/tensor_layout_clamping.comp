// Slices overhang a clamped layout on every side, into unset matrices.
// check: --groups 2 --zeros x=10x20 --zeros y=10x20
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
const uint MODE = gl_CooperativeMatrixClampModeConstantNV;

void main() {
    uint g = gl_WorkGroupID.x;
    tensorLayoutNV<2, MODE> whole = setTensorLayoutDimensionNV(createTensorLayoutNV(2, MODE), 10, 20);
    coopmat<float, gl_ScopeWorkgroup, 16, 16, gl_MatrixUseAccumulator> tile;
    coopMatLoadTensorNV(tile, x, 0, sliceTensorLayoutNV(whole, -1, 16, g * 16 - 1, 16));
    coopMatStoreTensorNV(tile, y, 0, sliceTensorLayoutNV(whole, 0, 16, g * 16, 16));
}
