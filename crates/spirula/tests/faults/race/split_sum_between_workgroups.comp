// Two workgroups add their parts of a sum to one element without an atomic.
// check: --groups 2 --buffer x=1,2,3,4,5,6,7,8 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Y { uint y[]; };

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
#ifdef FIXED
    atomicAdd(y[t], x[g * 4 + t]);
#else
    y[t] += x[g * 4 + t];  //~ error race
#endif
}
