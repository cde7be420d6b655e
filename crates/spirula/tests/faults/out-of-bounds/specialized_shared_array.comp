// The workgroup grows with a specialization constant, and its shared array does not.
// check: --groups 1 --spec 0=64 --zeros x=64 --zeros y=32
#version 460
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
#ifdef FIXED
shared float staged[gl_WorkGroupSize.x];
#else
shared float staged[32];
#endif

void main() {
    uint t = gl_LocalInvocationID.x;
    staged[t] = x[t];  //~ error out-of-bounds
    barrier();
    if (t < 32) y[t] = staged[31 - t];
}
