// Relaxed atomics fill shared bins, and then the bins that all workgroups share.
// check: --groups 3 --zeros y=8
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Y { uint y[]; };
shared uint bins[8];

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    if (t < 8) bins[t] = 0;
    barrier();
    atomicAdd(bins[i * i % 8], 1);
    barrier();
    if (t < 8) atomicAdd(y[t], bins[t]);
}
