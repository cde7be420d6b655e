// The point at zero has no angle.
// check: --groups 1 --buffer x=1,0,0,0 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float a = x[i].x, b = x[i].y;
#ifdef FIXED
    y[i] = a == 0 && b == 0 ? 0 : atan(a, b);
#else
    y[i] = atan(a, b);  //~ error undefined
#endif
}
