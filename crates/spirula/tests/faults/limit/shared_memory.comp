// The tile takes 64 KiB, and the device has 32.
// check: --groups 1 --profile apple --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
#ifdef FIXED
shared float tile[32][128];
#else
shared float tile[128][128];  //~ error limit anywhere
#endif

void main() {
    uint t = gl_LocalInvocationID.x;
    tile[t][0] = float(t);
    barrier();
    y[t] = tile[31 - t][0];
}
