// A subgroup without a row returns, and the other subgroups go on to the barrier.
// check: --groups 2 --zeros y=96 --push rows=3
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint rows; };
shared uint table[32];

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x, lane = gl_SubgroupInvocationID;
    uint row = g * gl_NumSubgroups + gl_SubgroupID;
#ifndef FIXED
    if (row >= rows) return;
#endif
    if (t < 32) table[t] = t * t;
    barrier();  //~ error divergent-barrier
    if (row < rows) y[row * 32 + lane] = table[31 - lane];
}
