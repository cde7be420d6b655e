// Lanes past the end bring an unset value to a subgroup's sum.
// check: --groups 1 --zeros x=20 --zeros y=1 --push n=20
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    float value = 0.0;
#else
    float value;
#endif
    if (t < n) value = x[t];
    float sum = subgroupAdd(value);
    if (t == 0) y[0] = sum;  //~ error uninitialized
}
