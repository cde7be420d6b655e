// A step of the scan writes a cell that a neighbour reads in the same step.
// check: --groups 1 --zeros y=64
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint scan[64];

void main() {
    uint t = gl_LocalInvocationID.x;
    scan[t] = t + 1;
    for (uint d = 1; d < 64; d *= 2) {
        barrier();
        uint before = t >= d ? scan[t - d] : 0;  //~ related
#ifdef FIXED
        barrier();
#endif
        scan[t] += before;  //~ error race
    }
    y[t] = scan[t];
}
