// The device multiplies no 4 by 4 matrices.
// check: --groups 1 --profile nvidia --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
#ifdef FIXED
const uint N = 16;
#else
const uint N = 4;  //~ error limit anywhere
#endif
#define MATRIX(T, USE) coopmat<T, gl_ScopeSubgroup, N, N, USE>

void main() {
    MATRIX(float16_t, gl_MatrixUseA) a = MATRIX(float16_t, gl_MatrixUseA)(1.0);
    MATRIX(float16_t, gl_MatrixUseB) b = MATRIX(float16_t, gl_MatrixUseB)(2.0);
    MATRIX(float, gl_MatrixUseAccumulator) sum = MATRIX(float, gl_MatrixUseAccumulator)(0.0);
    coopMatStore(coopMatMulAdd(a, b, sum), y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
