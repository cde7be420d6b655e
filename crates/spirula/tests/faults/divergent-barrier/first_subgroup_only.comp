// The first subgroup is taken for the whole workgroup, which holds only for subgroups of 32 or more.
// check: --groups 1 --subgroup-size 16 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[32];

void main() {
    uint t = gl_LocalInvocationID.x;
#ifndef FIXED
    if (gl_SubgroupID != 0) return;
#endif
    cells[t] = t;
    barrier();  //~ error divergent-barrier
    y[t] = cells[t ^ 1];
}
