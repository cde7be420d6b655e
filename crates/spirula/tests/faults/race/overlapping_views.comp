// The input and the output are one buffer, and each invocation reads its neighbour's element.
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (i >= 2) return;
    vec2 pair = vec2(x[2 * i], x[2 * i + 1]);
    y[2 * i] = pair.y;
    y[2 * i + 1] = pair.x;
#else
    float partner = x[i ^ 1];  //~ related
    y[i] = partner;  //~ error race
#endif
}
