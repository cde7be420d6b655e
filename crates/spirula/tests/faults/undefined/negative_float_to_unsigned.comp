// A negative float is converted to an unsigned integer.
// check: --groups 1 --buffer x=0.5,-0.25,1,0 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = uint(clamp(x[i], 0.0, 1.0) * 255.0);
#else
    y[i] = uint(x[i] * 255.0);  //~ error undefined
#endif
}
