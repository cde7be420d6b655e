// Masks replace each byte of an unset word in turn.
// check: --groups 1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint word;
    for (uint k = 0; k < 4; k++) word = word & ~(0xffu << 8 * k) | (i + k) << 8 * k;
    y[i] = word;
}
