// Cooperative vectors need no uniformity, and their accumulation is atomic.
// check: --groups 2 --zeros weights=128 --zeros y=8
#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Weights { float16_t weights[]; };
layout(binding = 1) buffer Y { float16_t y[]; };
const int F16 = gl_ComponentTypeFloat16NV, ROW_MAJOR = gl_CooperativeVectorMatrixLayoutRowMajorNV;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i % 3 == 0) return;
    coopvecNV<float16_t, 8> features = coopvecNV<float16_t, 8>(float16_t(i)), scores;
    coopVecMatMulNV(scores, features, F16, weights, i % 2 * 128, F16, 8, 8, ROW_MAJOR, false, 16);
    coopVecReduceSumAccumulateNV(scores + features, y, 0);
}
