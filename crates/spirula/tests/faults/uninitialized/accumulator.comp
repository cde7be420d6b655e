// The sum starts from no value.
// check: --groups 1 --zeros x=32 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    float sum = 0.0;
#else
    float sum;
#endif
    for (uint k = 0; k < 8; k++) sum += x[i * 8 + k];
    y[i] = sum;  //~ error uninitialized
}
