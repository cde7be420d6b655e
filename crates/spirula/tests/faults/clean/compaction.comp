// An atomic counter gives each kept element a place of its own.
// check: --groups 2 --zeros count=1 --zeros y=22
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) buffer Count { uint count[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i % 3 == 0) y[atomicAdd(count[0], 1)] = i;
}
