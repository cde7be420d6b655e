// GELU's cube is a pow, which is undefined for a negative base.
// check: --groups 1 --buffer x=1,-2,0.5,3 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    float cube = x[i] * x[i] * x[i];
#else
    float cube = pow(x[i], 3.0);  //~ error undefined
#endif
    y[i] = 0.5 * x[i] * (1.0 + tanh(0.7978846 * (x[i] + 0.044715 * cube)));
}
