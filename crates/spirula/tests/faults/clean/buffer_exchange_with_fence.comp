// A buffer fence and then a barrier order an exchange through a buffer, as GLSL has it.
// check: --groups 2 --zeros scratch=128 --zeros y=128
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Scratch { uint scratch[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    scratch[i] = i + 1;
    groupMemoryBarrier();
    barrier();
    y[i] = scratch[i ^ 63];
}
