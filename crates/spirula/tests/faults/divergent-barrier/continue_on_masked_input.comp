// An invocation with a masked input skips the barrier of that trip.
// check: --groups 1 --buffer x=1,2,3,4,5,-1,7,8 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    float sum = 0.0;
    for (uint p = 0; p < 8; p += 4) {
#ifndef FIXED
        if (x[p + t] < 0.0) continue;
#endif
        sum += max(x[p + t], 0.0);
        barrier();  //~ error divergent-barrier
    }
    y[t] = sum;
}
