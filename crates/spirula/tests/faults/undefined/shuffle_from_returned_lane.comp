// The last working lane shuffles from one that has returned.
// check: --groups 1 --zeros x=21 --zeros y=21 --push n=21
#version 460
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifndef FIXED
    if (i >= n) return;
#endif
    float partner = subgroupShuffleXor(i < n ? x[i] : 0.0, 1);  //~ error undefined
    if (i < n) y[i] = partner;
}
