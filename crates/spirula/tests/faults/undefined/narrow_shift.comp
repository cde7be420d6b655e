// A 16-bit word is shifted by up to 28.
// check: --groups 1 --buffer codes=4660,22136 --zeros y=8
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Codes { uint16_t codes[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = uint(codes[i / 4] >> 4 * (i % 4)) & 15;
#else
    y[i] = uint(codes[i / 4] >> 4 * i) & 15;  //~ error undefined
#endif
}
