// A finite mask value becomes an infinity when it is converted to half precision.
// check: --groups 1 --buffer x=1,-1e9,3,4 --zeros y=4
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float16_t y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = float16_t(max(x[i], -65504.0));
#else
    y[i] = float16_t(x[i]);  //~ warning non-finite
#endif
}
