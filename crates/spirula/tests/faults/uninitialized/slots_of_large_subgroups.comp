// Four slots are summed, but subgroups of 64 fill only two.
// check: --groups 1 --subgroup-size 64 --zeros x=128 --zeros y=1
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float sums[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    float sum = subgroupAdd(x[t]);
    if (subgroupElect()) sums[gl_SubgroupID] = sum;
    barrier();
    if (t != 0) return;
#ifdef FIXED
    for (uint s = 1; s < gl_NumSubgroups; s++) sum += sums[s];
#else
    for (uint s = 1; s < 128 / 32; s++) sum += sums[s];
#endif
    y[0] = sum;  //~ error uninitialized
}
