// Lanes shuffle from outside the subgroup, and those results reach no output.
// check: --groups 1 --zeros y=33
#version 460
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint scan = i, sum = i;
    for (uint d = 1; d < gl_SubgroupSize; d *= 2) {
        uint before = subgroupShuffleUp(scan, d);
        if (lane >= d) scan += before;
    }
    for (uint d = gl_SubgroupSize / 2; d > 0; d /= 2) sum += subgroupShuffleDown(sum, d);
    y[i] = scan;
    if (lane == 0) y[32] = sum;
}
