// The buffer ends with the last vec3, before the padding that its stride implies.
// check: --groups 1 --zeros points=15:f32 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Points { vec3 points[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = dot(points[i], vec3(1.0));
}
