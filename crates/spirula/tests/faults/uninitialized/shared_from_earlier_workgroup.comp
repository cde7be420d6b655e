// Only the first workgroup sets a shared scale that all of them read.
// check: --groups 2 --zeros y=64
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float scale;

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (gl_LocalInvocationID.x == 0) scale = 0.5;
#else
    if (i == 0) scale = 0.5;
#endif
    barrier();
    y[i] = float(i) * scale;  //~ error uninitialized
}
