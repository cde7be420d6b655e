// The unset end of a tile is multiplied by zero, which leaves a NaN as it is.
// check: --groups 1 --zeros x=20 --zeros y=1 --push n=20
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };
shared float tile[32];

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    tile[t] = t < n ? x[t] : 0.0;
#else
    if (t < n) tile[t] = x[t];
#endif
    barrier();
    if (t != 0) return;
    float sum = 0.0;
    for (uint k = 0; k < 32; k++) sum += tile[k] * float(k < n);
    y[0] = sum;  //~ error uninitialized
}
