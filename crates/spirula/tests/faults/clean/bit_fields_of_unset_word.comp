// Fields are inserted in an unset word, and only those are extracted or kept by a mask.
// check: --groups 1 --zeros y=12
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint word;
    word = bitfieldInsert(word, i, 0, 8);
    word = bitfieldInsert(word, i + 1, 8, 8);
    y[3 * i] = bitfieldExtract(word, 8, 8);
    y[3 * i + 1] = word & 0xffff;
    y[3 * i + 2] = word << 16;
}
