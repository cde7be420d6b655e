// Each subgroup passes its own number of subgroup barriers.
// check: --groups 1 --subgroup-size 8 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    uint value = t;
    for (uint trip = 0; trip <= gl_SubgroupID; trip++) {
        cells[t] = value;
        subgroupBarrier();
        value += cells[t ^ 1];
        subgroupBarrier();
    }
    barrier();
    y[t] = value + cells[31 - t];
}
