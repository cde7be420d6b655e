// A workgroup reads what the one before it wrote, as if a barrier held the whole dispatch.
// check: --groups 2 --zeros totals=2 --zeros y=2
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) coherent buffer Totals { uint totals[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
    if (t == 0) totals[g] = g + 1;  //~ related
    memoryBarrierBuffer();
    barrier();
#ifdef FIXED
    if (t == 1) y[g] = totals[g];
#else
    if (t == 1) y[g] = totals[0];  //~ error race
#endif
}
