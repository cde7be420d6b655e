// A called function indexes an array of uniform blocks differently in each invocation.
// check: --groups 1 --zeros 0[0]=4:f32 --zeros 0[1]=4:f32 --zeros y=4
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform Head { vec4 slopes; } heads[2];
layout(binding = 1) writeonly buffer Y { float y[]; };

float slope(uint head) {
#ifdef FIXED
    return heads[nonuniformEXT(head)].slopes.x;
#else
    return heads[head].slopes.x;  //~ error non-uniform
#endif
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = slope(i % 2);
}
