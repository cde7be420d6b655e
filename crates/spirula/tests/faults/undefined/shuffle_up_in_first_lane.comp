// The first lane uses what it shuffled up from no lane.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float before = subgroupShuffleUp(x[i], 1);  //~ error undefined
#ifdef FIXED
    if (gl_SubgroupInvocationID == 0) before = 0.0;
#endif
    y[i] = x[i] - before;
}
