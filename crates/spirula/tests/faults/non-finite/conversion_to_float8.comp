// A value above 448 becomes a NaN in E4M3.
// check: --groups 1 --buffer x=1,500,3,4 --zeros y=4:u8
#version 460
#extension GL_EXT_float_e4m3 : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { floate4m3_t y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = floate4m3_t(clamp(x[i], -448.0, 448.0));
#else
    y[i] = floate4m3_t(x[i]);  //~ warning non-finite
#endif
}
