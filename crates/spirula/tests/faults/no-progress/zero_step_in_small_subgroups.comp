// The loop's step is the subgroup size over eight, which is zero for subgroups of 4.
// check: --groups 1 --subgroup-size 4 --max-steps 100000 --zeros x=8 --zeros y=4
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    uint step = max(gl_SubgroupSize / 8, 1);
#else
    uint step = gl_SubgroupSize / 8;
#endif
    float sum = 0.0;
    for (uint k = 0; k < 8; k += step) {  //~ error no-progress
        sum += x[k];
    }
    y[i] = sum;
}
