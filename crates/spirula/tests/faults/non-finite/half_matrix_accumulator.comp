// A matrix product overflows its half-precision accumulator.
// check: --groups 1 --zeros y=256 --push value=100
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
#ifdef FIXED
#define SUM float
#else
#define SUM float16_t
#endif
layout(binding = 0) writeonly buffer Y { SUM y[]; };
layout(push_constant) uniform Push { float value; };

void main() {
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a =
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>(value);
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b =
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(value);
    coopmat<SUM, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
        coopmat<SUM, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    sum = coopMatMulAdd(a, b, sum);  //~ warning non-finite
    coopMatStore(sum, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
