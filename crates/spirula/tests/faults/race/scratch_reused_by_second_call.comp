// A reduction's second call overwrites the result of its first, which others may still read.
// check: --groups 1 --zeros y=64
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float sums[16];

float workgroup_sum(float value) {
    value = subgroupAdd(value);
    if (subgroupElect()) sums[gl_SubgroupID] = value;  //~ error race
    barrier();
    float total = 0.0;
    for (uint s = 0; s < gl_NumSubgroups; s++) total += sums[s];  //~ related
#ifdef FIXED
    barrier();
#endif
    return total;
}

void main() {
    uint t = gl_LocalInvocationID.x;
    float centred = float(t) - workgroup_sum(float(t)) / 64.0;
    y[t] = centred * inversesqrt(workgroup_sum(centred * centred) / 64.0);
}
