// One buffer of an array of descriptors is shorter than the first, whose length guards them all.
// check: --groups 2 --zeros 0[0]=8 --zeros 0[1]=5 --zeros y=16
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Shard { float values[]; } shards[2];
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
#ifdef FIXED
    if (t >= shards[g].values.length()) return;
#else
    if (t >= shards[0].values.length()) return;
#endif
    y[g * 8 + t] = shards[g].values[t];  //~ error out-of-bounds
}
