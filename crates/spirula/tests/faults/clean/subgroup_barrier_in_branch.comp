// One subgroup exchanges through shared memory in a branch that the others skip.
// check: --groups 1 --zeros y=128
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 128) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[32], mirrored[32];

void main() {
    uint t = gl_LocalInvocationID.x, lane = gl_SubgroupInvocationID;
    if (gl_SubgroupID == 1) {
        cells[lane] = t;
        subgroupBarrier();
        mirrored[lane] = cells[31 - lane];
    }
    barrier();
    y[t] = mirrored[t % 32];
}
