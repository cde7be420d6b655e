// The base of a tensor load is moved by one element, where a slice should be.
// check: --groups 1 --zeros x=16x20 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    tensorLayoutNV<2> whole = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 16, 20);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
#ifdef FIXED
    coopMatLoadTensorNV(tile, x, 0, sliceTensorLayoutNV(whole, 0, 16, 1, 16));
#else
    coopMatLoadTensorNV(tile, x, 1, sliceTensorLayoutNV(whole, 0, 16, 0, 16));  //~ error misaligned
#endif
    coopMatStore(tile, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
