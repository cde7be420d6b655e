// A branch tests a flag that is set only when a match is found.
// check: --groups 1 --buffer x=1,2,3,4 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    bool found = false;
#else
    bool found;
#endif
    if (x[i] == 3) found = true;
    if (found) {  //~ error uninitialized
        y[i] = 1;
    }
}
