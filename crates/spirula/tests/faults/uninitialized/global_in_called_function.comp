// A called function stores with a global scale that nothing has set.
// check: --groups 1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
float scale;

void emit(uint at, float value) {
    y[at] = value * scale;  //~ error uninitialized
}

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    scale = 0.5;
#endif
    emit(i, float(i));
}
