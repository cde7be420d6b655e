// Each workgroup waits for all the others, which need not start until it ends.
// check: --groups 64 --max-steps 100000 --zeros arrived=1 --zeros y=1
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Arrived { uint arrived[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
#ifdef FIXED
    if (atomicAdd(arrived[0], 1) == gl_NumWorkGroups.x - 1) y[0] = 1;
#else
    atomicAdd(arrived[0], 1);
    while (atomicAdd(arrived[0], 0) < gl_NumWorkGroups.x) {}  //~ error no-progress
    if (gl_WorkGroupID.x == 0) y[0] = 1;
#endif
}
