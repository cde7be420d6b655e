// The exponential of a large score overflows, since the maximum is not subtracted.
// check: --groups 1 --buffer x=1,2,100,4 --zeros y=4
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    float weight = exp(x[i] - subgroupMax(x[i]));
#else
    float weight = exp(x[i]);  //~ warning non-finite
#endif
    float total = subgroupAdd(weight);
    y[i] = weight / total;  //~ related
}
