// The lane of a broadcast differs between subgroups, but not within one.
// check: --groups 1 --subgroup-size 8 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = subgroupBroadcast(i, gl_SubgroupID);
}
