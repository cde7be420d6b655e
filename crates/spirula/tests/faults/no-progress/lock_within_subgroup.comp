// The lane that takes the lock waits for the others to leave the loop, and they wait for the lock.
// check: --groups 1 --max-steps 100000 --zeros lock=1:u32 --zeros total=1
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) buffer Lock { uint lock[]; };
layout(binding = 1) buffer Total { uint total[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifndef FIXED
    while (atomicCompSwap(lock[0], 0, 1) != 0) {}  //~ error no-progress
#endif
    atomicAdd(total[0], i);
#ifndef FIXED
    atomicExchange(lock[0], 0);
#endif
}
