// The stride of a matrix-vector product is that of floats, but the weights are halves.
// check: --groups 1 --zeros weights=64 --zeros y=32
#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Weights { float16_t weights[]; };
layout(binding = 1) writeonly buffer Y { float16_t y[]; };
const int F16 = gl_ComponentTypeFloat16NV, ROW_MAJOR = gl_CooperativeVectorMatrixLayoutRowMajorNV;
#ifdef FIXED
const uint STRIDE = 8 * 2;
#else
const uint STRIDE = 8 * 4;
#endif

void main() {
    uint i = gl_GlobalInvocationID.x;
    coopvecNV<float16_t, 8> features = coopvecNV<float16_t, 8>(1.0hf), scores;
    coopVecMatMulNV(scores, features, F16, weights, 0, F16, 8, 8, ROW_MAJOR, false, STRIDE);  //~ error out-of-bounds
    coopVecStoreNV(scores, y, i * 16);
}
