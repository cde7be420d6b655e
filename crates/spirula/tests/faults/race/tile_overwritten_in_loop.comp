// The next tile is stored while others may still read this one.
// check: --groups 1 --zeros x=128 --zeros y=64
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float tile[64];

void main() {
    uint t = gl_LocalInvocationID.x;
    float sum = 0.0;
    for (uint p = 0; p < 128; p += 64) {
        tile[t] = x[p + t] + float(p + t);  //~ error race
        barrier();
        for (uint k = 0; k < 64; k++) sum += tile[k];  //~ related
#ifdef FIXED
        barrier();
#endif
    }
    y[t] = sum;
}
