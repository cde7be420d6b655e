// The lanes of a quad name different lanes in a quad broadcast.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
#ifdef FIXED
    y[i] = subgroupQuadSwapHorizontal(x[i]);
#else
    y[i] = subgroupQuadBroadcast(x[i], (lane ^ 1) % 4);  //~ error non-uniform
#endif
}
