// The stencil reads the element before the first.
// check: --groups 1 --zeros x=32 --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
#ifdef FIXED
    float left = x[max(i - 1, 0)];
#else
    float left = x[i - 1];  //~ error out-of-bounds
#endif
    y[i] = x[i] - left;
}
