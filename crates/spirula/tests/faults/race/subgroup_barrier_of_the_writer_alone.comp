// A subgroup barrier orders only the invocations that reach it.
// check: --groups 1 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float scale;

void main() {
    if (subgroupElect()) {
        scale = 1;  //~ related
        subgroupBarrier();
    }
#ifdef FIXED
    subgroupBarrier();
#endif
    y[gl_LocalInvocationID.x] = scale;  //~ error race
}
