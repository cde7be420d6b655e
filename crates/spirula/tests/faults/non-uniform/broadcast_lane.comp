// A broadcast names a different lane in each cluster of eight.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
#ifdef FIXED
    y[i] = subgroupShuffle(x[i], lane & ~7u);
#else
    y[i] = subgroupBroadcast(x[i], lane & ~7u);  //~ error non-uniform
#endif
}
