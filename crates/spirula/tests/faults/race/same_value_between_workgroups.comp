// Every workgroup writes the same length to a header.
// check: --groups 3 --zeros y=97 --push n=96
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (i == 0) y[0] = n;
#else
    if (gl_LocalInvocationID.x == 0) y[0] = n;  //~ warning race
#endif
    y[1 + i] = i;
}
