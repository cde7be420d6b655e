// The offset of a cooperative vector's load counts elements, where it must count bytes.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float16_t y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    coopvecNV<float16_t, 8> features;
#ifdef FIXED
    coopVecLoadNV(features, x, i * 8 * 2);
#else
    coopVecLoadNV(features, x, i * 8);  //~ error misaligned
#endif
    coopVecStoreNV(features, y, i * 8 * 2);
}
