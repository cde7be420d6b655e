// Only the first lane sets a value, and all lanes take it from there.
// check: --groups 1 --buffer x=[3] --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    float scale;
    if (lane == 0) scale = x[0];
    y[i] = subgroupBroadcastFirst(scale) + subgroupShuffle(scale, 0);
}
