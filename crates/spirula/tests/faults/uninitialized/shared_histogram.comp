// Atomics add to shared bins that were never cleared.
// check: --groups 1 --buffer x=0,1,1,3 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
shared uint bins[4];

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    bins[t] = 0;
    barrier();
#endif
    atomicAdd(bins[x[t]], 1);
    barrier();
    y[t] = bins[t];  //~ error uninitialized
}
