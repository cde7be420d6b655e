// Two tiles fit with the default depth, but together take 64 KiB with the specialized one.
// check: --groups 1 --profile nvidia --spec 0=128 --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint DEPTH = 16;
layout(binding = 0) writeonly buffer Y { float y[]; };
#ifdef FIXED
const uint ROWS = 32;
#else
const uint ROWS = 64;  //~ error limit anywhere
#endif
shared float left[ROWS * DEPTH], right[ROWS * DEPTH];

void main() {
    uint t = gl_LocalInvocationID.x;
    left[t] = float(t);
    right[t] = 2.0;
    barrier();
    y[t] = left[31 - t] * right[31 - t];
}
