// A block of zeros is divided by its own scale, and a clamp may keep the NaN or drop it.
// check: --groups 1 --buffer x=1,2,0,0 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float a = x[i].x, b = x[i].y;
#ifdef FIXED
    y[i] = b == 0 ? 0 : clamp(a / b, -127, 127);
#else
    y[i] = clamp(a / b, -127, 127);  //~ error undefined
#endif
}
