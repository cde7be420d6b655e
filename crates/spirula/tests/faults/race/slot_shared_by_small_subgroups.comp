// Each subgroup writes the slot of its 32 invocations, which two subgroups of 16 share.
// check: --groups 1 --subgroup-size 16 --zeros y=4
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    uint sum = subgroupAdd(t);
#ifdef FIXED
    if (subgroupElect()) y[gl_SubgroupID] = sum;
#else
    if (subgroupElect()) y[t / 32] = sum;  //~ error race
#endif
}
