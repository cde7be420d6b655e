// The power of zero is undefined unless the exponent is positive.
// check: --groups 1 --buffer x=0,2,0,0 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float a = x[i].x, b = x[i].y;
#ifdef FIXED
    y[i] = b == 0 ? 1 : pow(a, b);
#else
    y[i] = pow(a, b);  //~ error undefined
#endif
}
