// Every invocation fills the whole shared table with the same values.
// check: --groups 1 --zeros y=64
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float levels[16];

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    if (t < 16) levels[t] = float(t) - 8.0;
#else
    for (uint k = 0; k < 16; k++) levels[k] = float(k) - 8.0;  //~ warning race
#endif
    barrier();
    y[t] = levels[t % 16];
}
