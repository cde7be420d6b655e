// A table with 32 entries is indexed by the lane in a subgroup of 64.
// check: --groups 1 --subgroup-size 64 --zeros 0=32:f32 --zeros y=64
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Table { float scales[32]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
#ifdef FIXED
    y[i] = scales[lane % 32];
#else
    y[i] = scales[lane];  //~ error out-of-bounds
#endif
}
