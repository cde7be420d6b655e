// A dynamic index picks the fourth component of a vec3.
// check: --groups 1 --zeros points=32:f32 --zeros y=8
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Points { vec4 points[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 point = points[i].xyz;
#ifdef FIXED
    y[i] = point[i % 3];
#else
    y[i] = point[i % 4];  //~ error out-of-bounds
#endif
}
