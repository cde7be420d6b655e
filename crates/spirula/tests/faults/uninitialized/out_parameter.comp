// A function returns early without setting its out parameter.
// check: --groups 1 --buffer x=1,0,3,4 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void reciprocal(float value, out float result) {
#ifdef FIXED
    result = 0.0;
#endif
    if (value == 0.0) return;
    result = 1.0 / value;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    float scale = 1.0;
    reciprocal(x[i], scale);
    y[i] = scale;  //~ error uninitialized
}
