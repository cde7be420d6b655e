// Seven of a word's eight nibbles are inserted.
// check: --groups 1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint word;
#ifdef FIXED
    for (int k = 0; k < 8; k++) word = bitfieldInsert(word, i + k, 4 * k, 4);
#else
    for (int k = 0; k < 7; k++) word = bitfieldInsert(word, i + k, 4 * k, 4);
#endif
    y[i] = word;  //~ error uninitialized
}
