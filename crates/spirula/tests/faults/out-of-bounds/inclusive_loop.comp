// The loop's bound is inclusive, so the last row reads one element past the input.
// check: --groups 1 --zeros x=32 --zeros y=4 --push width=8
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint width; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float sum = 0.0;
#ifdef FIXED
    for (uint k = 0; k < width; k++) {
        sum += x[i * width + k];
    }
#else
    for (uint k = 0; k <= width; k++) {
        sum += x[i * width + k];  //~ error out-of-bounds
    }
#endif
    y[i] = sum;
}
