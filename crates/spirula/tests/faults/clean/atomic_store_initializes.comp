// An atomic exchange sets unset shared memory, and its old value is dropped.
// check: --groups 1 --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint cells[32];

void main() {
    uint t = gl_LocalInvocationID.x;
    atomicExchange(cells[t], t);
    barrier();
    y[t] = cells[31 - t];
}
