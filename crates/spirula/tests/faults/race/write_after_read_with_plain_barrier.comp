// Only a barrier without buffer semantics orders a read before another invocation's write.
// check: --groups 1 --buffer x=1,2,3,4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) coherent buffer X { float x[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    float partner = x[t ^ 1];  //~ related
#ifdef FIXED
    memoryBarrierBuffer();
#endif
    barrier();
    x[t] = 2.0 * partner;  //~ warning race
}
