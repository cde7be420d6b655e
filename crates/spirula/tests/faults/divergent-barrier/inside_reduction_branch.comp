// The reduction's barrier is inside the branch that only the working half takes.
// check: --groups 1 --zeros x=64 --zeros y=1
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float sums[64];

void main() {
    uint t = gl_LocalInvocationID.x;
    sums[t] = x[t];
    barrier();
    for (uint s = 32; s > 0; s /= 2) {
        if (t < s) {
            sums[t] += sums[t + s];
#ifndef FIXED
            barrier();  //~ error divergent-barrier
#endif
        }
#ifdef FIXED
        barrier();
#endif
    }
    if (t == 0) y[0] = sums[0];
}
