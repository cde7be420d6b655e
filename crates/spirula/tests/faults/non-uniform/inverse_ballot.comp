// Each lane gives its own mask to an inverse ballot.
// check: --groups 1 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    uvec4 mask = subgroupBallot(i % 3 == 0);
#else
    uvec4 mask = uvec4(uint(i % 3 == 0) << i, 0, 0, 0);
#endif
    y[i] = uint(subgroupInverseBallot(mask));  //~ error non-uniform
}
