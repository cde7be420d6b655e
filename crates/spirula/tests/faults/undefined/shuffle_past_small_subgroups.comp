// A butterfly sum over 32 lanes reads lanes that a subgroup of 16 lacks.
// check: --groups 1 --subgroup-size 16 --zeros x=32 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float sum = x[i];
#ifdef FIXED
    for (uint d = gl_SubgroupSize / 2; d > 0; d /= 2) sum += subgroupShuffleXor(sum, d);
#else
    for (uint d = 16; d > 0; d /= 2) sum += subgroupShuffleXor(sum, d);  //~ error undefined
#endif
    y[i] = sum;
}
