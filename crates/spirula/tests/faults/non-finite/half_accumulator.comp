// A sum of squares overflows in half precision.
// check: --groups 1 --buffer x=200,150,100,50 --zeros y=1
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
#ifdef FIXED
    float sum = 0.0;
#else
    float16_t sum = 0.0hf;
#endif
    for (uint k = 0; k < 4; k++) {
        sum += x[k] * x[k];  //~ warning non-finite
    }
    y[0] = sum;
}
