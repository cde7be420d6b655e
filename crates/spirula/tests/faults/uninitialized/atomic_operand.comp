// An unset count is added to a buffer atomically.
// check: --groups 1 --buffer x=1,0,3,4 --zeros total=1
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Total { uint total[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint counts[2];
#ifdef FIXED
    counts[0] = 0;
#endif
    counts[1] = 1;
    atomicAdd(total[0], counts[min(x[i], 1)]);  //~ error uninitialized
}
