// There are slots for subgroups of 32, too few for subgroups of 8.
// check: --groups 1 --subgroup-size 8 --zeros x=128 --zeros y=1
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
#ifdef FIXED
shared float sums[128 / 4];
#else
shared float sums[128 / 32];
#endif

void main() {
    uint t = gl_LocalInvocationID.x;
    float sum = subgroupAdd(x[t]);
    if (subgroupElect()) sums[gl_SubgroupID] = sum;  //~ error out-of-bounds
    barrier();
    if (t != 0) return;
    for (uint s = 1; s < min(gl_NumSubgroups, sums.length()); s++) sum += sums[s];
    y[0] = sum;
}
