// The greatest value is scaled to 128, which a signed byte cannot hold.
// check: --groups 1 --buffer x=0.5,-1,1,0 --zeros y=4
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { int8_t y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = int8_t(round(x[i] * 127.0));
#else
    y[i] = int8_t(round(x[i] * 128.0));  //~ error undefined
#endif
}
