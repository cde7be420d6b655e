// Invocations 0 and 2 share no barrier, but each shares one with invocation 1.
// check: --groups 1 --zeros 0=1
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y; };
shared uint cell;

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t == 0) cell = 7;
    if (t == 0 || t == 1) subgroupBarrier();
    if (t == 1 || t == 2) subgroupBarrier();
    if (t == 2) y = cell;
}
