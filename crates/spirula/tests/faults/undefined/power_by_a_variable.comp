// A negative base is undefined for any exponent.
// check: --groups 1 --buffer x=2,2,-2,2 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float a = x[i].x, b = x[i].y;
#ifdef FIXED
    y[i] = pow(abs(a), b);
#else
    y[i] = pow(a, b);  //~ error undefined
#endif
}
