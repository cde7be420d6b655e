// The activation is set only for positive inputs.
// check: --groups 1 --buffer x=1,2,-3,4 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float activation;
    if (x[i] > 0.0) activation = x[i];
#ifdef FIXED
    else activation = 0.0;
#endif
    y[i] = activation;  //~ error uninitialized
}
