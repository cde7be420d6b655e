// The edges of a smoothstep have to rise.
// check: --groups 1 --buffer x=1,0,2,0 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float a = x[i].x, b = x[i].y;
#ifdef FIXED
    y[i] = 1 - smoothstep(b, a, 0.5);
#else
    y[i] = smoothstep(a, b, 0.5);  //~ error undefined
#endif
}
