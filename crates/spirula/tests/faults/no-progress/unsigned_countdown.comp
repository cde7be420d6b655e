// An unsigned counter is never below zero.
// check: --groups 1 --max-steps 100000 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint hash = i;
#ifdef FIXED
    for (int k = 7; k >= 0; k--) {
        hash = hash * 31 + k;
    }
#else
    for (uint k = 7; k >= 0; k--) {  //~ error no-progress
        hash = hash * 31 + k;
    }
#endif
    y[i] = hash;
}
