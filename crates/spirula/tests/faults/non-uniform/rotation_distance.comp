// Each lane rotates by its own distance.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
#ifdef FIXED
    y[i] = subgroupShuffle(x[i], (lane + lane % 2) % gl_SubgroupSize);
#else
    y[i] = subgroupRotate(x[i], lane % 2);  //~ error non-uniform
#endif
}
