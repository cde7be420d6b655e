// A mask of 32 bits is made with a shift by 32.
// check: --groups 1 --buffer widths=1,8,31,32 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Widths { uint widths[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    uint mask = ~0u >> (32 - widths[i]);
#else
    uint mask = (1u << widths[i]) - 1;  //~ error undefined
#endif
    y[i] = mask;  //~ related
}
