// A lane's bit is made in 32 bits, in a subgroup of 64.
// check: --groups 1 --subgroup-size 64 --zeros y=64
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uvec4 kept = subgroupBallot(i % 3 == 0);
#ifdef FIXED
    y[i] = subgroupBallotExclusiveBitCount(kept);
#else
    y[i] = bitCount(kept.x & ((1u << lane) - 1));  //~ error undefined
#endif
}
