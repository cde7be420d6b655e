// RMS normalisation, as in every layer of a Llama-style model:
//
//     y[row][i] = weight[i] * x[row][i] / sqrt(mean(x[row]^2) + epsilon)
//
// One workgroup takes one row. Its invocations share out the squares, each subgroup adds up its
// own, and the subgroups meet in shared memory. Any subgroup size works.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 64) in;

// spirula shows these names, and takes them in flags: --buffer x=x.npy --push epsilon=0.1
layout(binding = 0) readonly buffer Input { float x[]; };
layout(binding = 1) readonly buffer Weights { float weight[]; };
layout(binding = 2) writeonly buffer Output { float y[]; };
layout(push_constant) uniform Shape { uint width; float epsilon; };

shared float sums[64];

void main() {
    uint row = gl_WorkGroupID.x * width, me = gl_LocalInvocationIndex;
    float mine = 0.0, total = 0.0;
    for (uint i = me; i < width; i += 64) mine = fma(x[row + i], x[row + i], mine);
    float ours = subgroupAdd(mine);
    if (subgroupElect()) sums[gl_SubgroupID] = ours;
    barrier();
    for (uint s = 0; s < gl_NumSubgroups; s++) total += sums[s];
    float rms = sqrt(total / width + epsilon);
    for (uint i = me; i < width; i += 64) y[row + i] = weight[i] * (x[row + i] / rms);
}
