// The writers take no part in the sum, so nothing says that its reads have finished.
// check: --groups 1 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float tile[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    tile[t] = 1;
    barrier();
    if (t < 16) y[t] = subgroupAdd(tile[t + 16]);  //~ related
#ifdef FIXED
    barrier();
#endif
    if (t >= 16) tile[t] = 2;  //~ error race
}
