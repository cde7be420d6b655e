// Shared bins start at zero by their initializer.
// check: --groups 2 --zeros y=8
#version 460
#extension GL_EXT_null_initializer : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint bins[4] = {};

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
    atomicAdd(bins[t % 3], 1);
    barrier();
    if (t < 4) y[g * 4 + t] = bins[t];
}
