// A block of zeros is divided by its greatest magnitude.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float greatest = subgroupMax(abs(x[i]));
#ifdef FIXED
    float scale = greatest == 0.0 ? 0.0 : 127.0 / greatest;
#else
    float scale = 127.0 / greatest;  //~ warning non-finite
#endif
    y[i] = x[i] * scale;  //~ related
}
