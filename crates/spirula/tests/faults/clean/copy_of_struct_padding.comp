// A struct with gaps between its members is copied through shared memory to a buffer.
// check: --groups 1 --zeros y=48:u32
#version 460
layout(local_size_x = 4) in;
struct Hit { uint index; vec3 position; vec2 range; };
layout(binding = 0) writeonly buffer Y { Hit y[]; };
shared Hit hits[4];

void main() {
    uint t = gl_LocalInvocationID.x;
    hits[t].index = t;
    hits[t].position = vec3(t);
    hits[t].range = vec2(0.0, 1.0);
    barrier();
    y[t] = hits[3 - t];
}
