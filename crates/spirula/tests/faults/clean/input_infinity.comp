// Infinities and a NaN from the input are scaled and passed on.
// check: --groups 1 --buffer x=0x7f800000,0xff800000,0x7fc00000,0x3f800000 --zeros y=4
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { float16_t y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = float16_t(uintBitsToFloat(x[i]) * 0.5 + 1.0);
}
