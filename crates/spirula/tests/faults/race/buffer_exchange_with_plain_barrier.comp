// A plain barrier orders only shared memory, and the exchange is through a buffer.
// check: --groups 1 --zeros scratch=64 --zeros y=64
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Scratch { uint scratch[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    scratch[t] = t + 1;  //~ related
#ifdef FIXED
    memoryBarrierBuffer();
#endif
    barrier();
    y[t] = scratch[63 - t];  //~ error race
}
