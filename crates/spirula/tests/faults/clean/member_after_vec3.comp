// One invocation writes a vec3, and another the float that follows it in the same 16 bytes.
// check: --groups 1 --zeros points=16:f32
#version 460
layout(local_size_x = 8) in;
struct Point { vec3 position; float weight; };
layout(binding = 0) writeonly buffer Points { Point points[]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t < 4) points[t].position = vec3(t);
    else points[t - 4].weight = float(t);
}
