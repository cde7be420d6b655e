// The stride of a matrix load is read from a different element in each invocation.
// check: --groups 1 --buffer strides=16,32 --zeros x=512 --zeros y=256
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Strides { uint strides[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

void main() {
#ifdef FIXED
    uint stride = strides[gl_WorkGroupID.x % 2];
#else
    uint stride = strides[gl_GlobalInvocationID.x % 2];
#endif
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum;
    coopMatLoad(sum, x, 0, stride, gl_CooperativeMatrixLayoutRowMajor);  //~ error non-uniform
    coopMatStore(sum, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
