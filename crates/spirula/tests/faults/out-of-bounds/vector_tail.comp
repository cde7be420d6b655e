// The last vec4 lies half outside a buffer of 30 floats.
// check: --groups 1 --zeros x=30:f32 --zeros y=8 --push n=30
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { vec4 x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (4 * i + 4 > n) return;
#else
    if (4 * i >= n) return;
#endif
    y[i] = dot(x[i], vec4(0.25));  //~ error out-of-bounds
}
