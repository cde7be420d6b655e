// A padding token of 2^30 is used as an index, though its byte offset wraps to zero in 32 bits.
// check: --groups 1 --buffer tokens=1,0,1073741824,2 --zeros table=4 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Tokens { uint tokens[]; };
layout(binding = 1) readonly buffer Table { float table[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = tokens[i] < table.length() ? table[tokens[i]] : 0.0;
#else
    y[i] = table[tokens[i]];  //~ error out-of-bounds
#endif
}
