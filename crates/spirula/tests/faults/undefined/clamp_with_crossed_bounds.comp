// For an empty row, the clamp's upper bound is below its lower one.
// check: --groups 1 --buffer lengths=3,0,5,1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Lengths { int lengths[]; };
layout(binding = 1) writeonly buffer Y { int y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = max(min(2, lengths[i] - 1), 0);
#else
    y[i] = clamp(2, 0, lengths[i] - 1);  //~ error undefined
#endif
}
