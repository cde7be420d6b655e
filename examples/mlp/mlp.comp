#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// y = tanh(W2 relu(W1 x + b1) + b2), with an invocation for each sample.
layout(local_size_x = 32) in;

const uint INPUTS = 8, HIDDEN = 16, OUTPUTS = 8;

layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) readonly buffer Weights { float16_t weights[]; };  // W1, then W2
layout(binding = 2) readonly buffer Biases { float16_t biases[]; };    // b1, then b2
layout(binding = 3) writeonly buffer Y { float16_t y[]; };

const int F16 = gl_ComponentTypeFloat16NV, ROW_MAJOR = gl_CooperativeVectorMatrixLayoutRowMajorNV;
const uint BYTES = 2;  // Offsets and strides count bytes.

void main() {
    coopvecNV<float16_t, INPUTS> features;
    coopvecNV<float16_t, HIDDEN> hidden;
    coopvecNV<float16_t, OUTPUTS> scores;
    coopVecLoadNV(features, x, gl_GlobalInvocationID.x * INPUTS * BYTES);
    coopVecMatMulAddNV(hidden, features, F16, weights, 0, F16, biases, 0, F16,
                       HIDDEN, INPUTS, ROW_MAJOR, false, INPUTS * BYTES);
    hidden = max(hidden, coopvecNV<float16_t, HIDDEN>(0.0hf));
    coopVecMatMulAddNV(scores, hidden, F16, weights, HIDDEN * INPUTS * BYTES, F16, biases, HIDDEN * BYTES, F16,
                       OUTPUTS, HIDDEN, ROW_MAJOR, false, HIDDEN * BYTES);
    coopVecStoreNV(tanh(scores), y, gl_GlobalInvocationID.x * OUTPUTS * BYTES);
}
