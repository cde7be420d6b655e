// A called function pushes onto a full stack in a global variable.
// check: --groups 1 --buffer x=3,1,255,7 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
uint stack[4], depth = 0;

void push(uint value) {
#ifdef FIXED
    if (depth == stack.length()) return;
#endif
    stack[depth++] = value;  //~ error out-of-bounds
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    for (uint bit = 0; bit < 8; bit++) {
        if ((x[i] >> bit & 1) != 0) push(bit);
    }
    y[i] = stack[0];
}
