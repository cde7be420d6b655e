// The matrix of a matrix-vector product is aligned to 16 bytes, and needs 64.
// check: --groups 1 --zeros weights=96 --zeros y=32
#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Weights { float16_t weights[]; };
layout(binding = 1) writeonly buffer Y { float16_t y[]; };
const int F16 = gl_ComponentTypeFloat16NV, ROW_MAJOR = gl_CooperativeVectorMatrixLayoutRowMajorNV;
#ifdef FIXED
const uint OFFSET = 64;
#else
const uint OFFSET = 16;
#endif

void main() {
    uint i = gl_GlobalInvocationID.x;
    coopvecNV<float16_t, 8> features = coopvecNV<float16_t, 8>(1.0hf), scores;
    coopVecMatMulNV(scores, features, F16, weights, OFFSET, F16, 8, 8, ROW_MAJOR, false, 16);  //~ error misaligned
    coopVecStoreNV(scores, y, i * 16);
}
