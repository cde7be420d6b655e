// A device may give either operand of a maximum with a NaN.
// check: --groups 1 --buffer x=1,2,0,0 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float a = x[i].x, b = x[i].y;
#ifdef FIXED
    y[i] = isnan(a / b) ? 0 : max(a / b, 0);
#else
    y[i] = max(a / b, 0);  //~ error undefined
#endif
}
