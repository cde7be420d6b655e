// The load happens before the test that discards its value.
// check: --groups 1 --zeros x=20 --zeros y=32 --push n=20
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    float value = x[min(i, n - 1)];
#else
    float value = x[i];  //~ error out-of-bounds
#endif
    y[i] = i < n ? value : 0.0;
}
