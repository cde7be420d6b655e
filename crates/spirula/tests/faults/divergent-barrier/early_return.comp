// Invocations past the end return before the barrier.
// check: --groups 1 --zeros x=20 --zeros y=20 --push n=20
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };
shared float tile[32];

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    if (t < n) tile[t] = x[t];
#else
    if (t >= n) return;
    tile[t] = x[t];
#endif
    barrier();  //~ error divergent-barrier
    if (t < n) y[t] = tile[n - 1 - t];
}
