// A memory barrier stands where the invocations must also wait for each other.
// check: --groups 1 --zeros y=64
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[64];

void main() {
    uint t = gl_LocalInvocationID.x;
    cells[t] = t + 1;  //~ related
    memoryBarrierShared();
#ifdef FIXED
    barrier();
#endif
    y[t] = cells[63 - t];  //~ error race
}
