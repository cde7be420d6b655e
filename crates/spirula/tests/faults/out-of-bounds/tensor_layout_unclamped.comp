// A slice overhangs a tensor layout that has no clamp mode, and the buffer too.
// check: --groups 1 --zeros x=10x16 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
#ifdef FIXED
const uint MODE = gl_CooperativeMatrixClampModeConstantNV;
#else
const uint MODE = gl_CooperativeMatrixClampModeUndefinedNV;
#endif

void main() {
    tensorLayoutNV<2, MODE> whole = setTensorLayoutDimensionNV(createTensorLayoutNV(2, MODE), 10, 16);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    coopMatLoadTensorNV(tile, x, 0, sliceTensorLayoutNV(whole, 0, 16, 0, 16));  //~ error out-of-bounds
    coopMatStore(tile, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
