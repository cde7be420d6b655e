// Whole workgroups return or skip a barrier together, on a value from shared memory.
// check: --groups 3 --buffer lengths=0,2,1 --zeros y=96
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Lengths { uint lengths[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
shared uint trips, cells[32];

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
    if (t == 0) trips = lengths[g];
    barrier();
    if (trips == 0) return;
    uint value = t;
    for (uint trip = 0; trip < trips; trip++) {
        cells[t] = value;
        barrier();
        value += cells[31 - t];
        if (trip + 1 < trips) barrier();
    }
    y[i] = value;
}
