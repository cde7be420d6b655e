// Every workgroup writes the same elements, since the index is the local one.
// check: --groups 2 --zeros y=64
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
#ifdef FIXED
    y[i] = i + t;
#else
    y[t] = i + t;  //~ error race
#endif
}
