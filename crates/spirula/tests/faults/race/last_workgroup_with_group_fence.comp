// The fences around the counter have workgroup scope.
// check: --groups 4 --zeros parts=4 --zeros done=1 --zeros y=1
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Parts { uint parts[]; };
layout(binding = 1) coherent buffer Done { uint done[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
#ifdef FIXED
#define FENCE memoryBarrier
#else
#define FENCE groupMemoryBarrier
#endif

void main() {
    uint g = gl_WorkGroupID.x;
    parts[g] = g + 1;  //~ related
    FENCE();
    if (atomicAdd(done[0], 1) != gl_NumWorkGroups.x - 1) return;
    FENCE();
    uint sum = 0;
    for (uint p = 0; p < gl_NumWorkGroups.x; p++) sum += parts[p];  //~ error race
    y[0] = sum;
}
