#version 460
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_float_ue8m0 : require
#extension GL_EXT_long_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// y = W x, where each 32 four-bit weights of a row share a power-of-two scale.
// An invocation takes a row. Dispatch ceil(rows / 64) groups.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Weights { uvec4 weights[]; };
layout(binding = 1) readonly buffer Scales { floatue8m0_t scales[]; };
layout(binding = 2) readonly buffer X { vector<float, 8> x[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Sizes { uint rows, columns; };

void main() {
    uint row = gl_GlobalInvocationID.x, blocks = columns / 32;
    if (row >= rows) return;
    float sum = 0.0;
    for (uint block = 0; block < blocks; block++) {
        uvec4 words = weights[row * blocks + block];
        float unscaled = 0.0;
        for (uint i = 0; i < 4; i++) {
            unscaled += dot(vector<float, 8>(unpackFloat8xfe2m1EXT(words[i])), x[block * 4 + i]);
        }
        sum += unscaled * float(scales[row * blocks + block]);
    }
    y[row] = sum;
}
