// The last workgroup to finish sums the parts of all, ordered by fences around a relaxed atomic.
// check: --groups 4 --zeros parts=128 --zeros done=1 --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) coherent buffer Parts { uint parts[]; };
layout(binding = 1) coherent buffer Done { uint done[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
shared bool last;

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    parts[i] = i + 1;
    memoryBarrierBuffer();
    barrier();
    if (t == 0) {
        memoryBarrierBuffer();
        last = atomicAdd(done[0], 1) == gl_NumWorkGroups.x - 1;
    }
    memoryBarrierBuffer();
    barrier();
    if (!last) return;
    memoryBarrierBuffer();
    uint sum = 0;
    for (uint p = 0; p < gl_NumWorkGroups.x; p++) sum += parts[p * 32 + 31 - t];
    y[t] = sum;
}
