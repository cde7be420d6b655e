// A plain load reads a counter that others may still be adding to.
// check: --groups 1 --zeros y=1
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint count;

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t == 0) count = 0;
    barrier();
    atomicAdd(count, t);  //~ related
#ifdef FIXED
    barrier();
#endif
    if (t == 0) y[0] = count;  //~ error race
}
