// One invocation clears a counter while another adds to it atomically.
// check: --groups 1 --zeros y=1
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint count;

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t == 0) count = 0;  //~ related
#ifdef FIXED
    barrier();
#endif
    if (t == 40) atomicAdd(count, t);  //~ error race
    barrier();
    if (t == 0) y[0] = count;
}
