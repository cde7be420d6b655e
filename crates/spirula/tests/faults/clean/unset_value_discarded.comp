// The unset end of a tile is read and computed with, and a select then discards it.
// check: --groups 1 --zeros x=20 --zeros y=32 --push n=20
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };
shared float tile[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t < n) tile[t] = x[t];
    barrier();
    float scaled = exp(tile[t]) * 2.0;
    y[t] = mix(0.0, scaled, t < n);
}
