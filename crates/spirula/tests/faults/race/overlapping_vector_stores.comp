// Cooperative vectors of 32 bytes are stored 16 bytes apart.
// check: --groups 1 --zeros y=32
#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    coopvecNV<float, 8> scores = coopvecNV<float, 8>(float(i + 1));
#ifdef FIXED
    coopVecStoreNV(scores, y, i * 8 * 4);
#else
    coopVecStoreNV(scores, y, i * 8 * 2);  //~ error race
#endif
}
