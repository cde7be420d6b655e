// Four invocations each write one component of a vector.
// check: --groups 1 --zeros y=32:f32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { vec4 y[]; };
shared vec4 staged[8];

void main() {
    uint t = gl_LocalInvocationID.x;
    staged[t / 4][t % 4] = float(t);
    barrier();
    y[t / 4][t % 4] = staged[7 - t / 4][t % 4];
}
