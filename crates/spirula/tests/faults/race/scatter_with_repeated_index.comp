// Two invocations scatter different values to one element.
// check: --groups 1 --buffer places=0,2,1,2 --zeros y=3
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Places { uint places[]; };
layout(binding = 1) buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    atomicMax(y[places[i]], i + 1);
#else
    y[places[i]] = i + 1;  //~ error race
#endif
}
