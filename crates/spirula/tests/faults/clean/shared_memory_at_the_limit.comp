// The tile takes exactly the 32 KiB that the device has.
// check: --groups 1 --profile apple --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float tile[64][128];

void main() {
    uint t = gl_LocalInvocationID.x;
    tile[t][0] = float(t);
    barrier();
    y[t] = tile[31 - t][0];
}
