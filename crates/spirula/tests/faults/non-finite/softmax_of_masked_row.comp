// A wholly masked row subtracts one infinity from another, which makes a NaN.
// check: --groups 1 --buffer x=1,2,3,4 --zeros y=4 --push visible=0
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint visible; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float score = i < visible ? x[i] : uintBitsToFloat(0xff800000u);
    float greatest = subgroupMax(score);
#ifdef FIXED
    greatest = max(greatest, -1e30);
#endif
    float shifted = score - greatest;  //~ warning non-finite
    y[i] = exp(shifted);
}
