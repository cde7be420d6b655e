// A subgroup barrier orders an exchange among 32 invocations, but subgroups have 16.
// check: --groups 1 --subgroup-size 16 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    cells[t] = t + 1;  //~ related
#ifdef FIXED
    barrier();
#else
    subgroupBarrier();
#endif
    y[t] = cells[31 - t];  //~ error race
}
