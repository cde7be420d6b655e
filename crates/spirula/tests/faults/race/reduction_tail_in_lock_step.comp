// The steps of a reduction within one subgroup have no barrier between them.
// check: --groups 1 --zeros y=1
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float sums[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    sums[t] = float(t + 1);
    barrier();
    for (uint s = 16; s > 0; s /= 2) {
        if (t < s) sums[t] += sums[t + s];  //~ error race
#ifdef FIXED
        subgroupBarrier();
#endif
    }
    if (t == 0) y[0] = sums[0];
}
