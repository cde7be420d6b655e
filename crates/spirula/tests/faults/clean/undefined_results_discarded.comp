// A division by zero and an oversized shift are discarded by selects.
// check: --groups 1 --buffer counts=2,0,32,1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Counts { uint counts[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint count = counts[i];
    uint share = 100 / count, mask = (1u << count) - 1;
    y[i] = (count == 0 ? 0 : share) + (count == 32 ? ~0u : mask);
}
