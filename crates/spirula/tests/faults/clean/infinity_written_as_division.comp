// A division of constants spells -inf, as many kernels do.
// check: --groups 1 --buffer x=1,2,3,4 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = i < 2 ? x[i] : -1.0 / 0.0;
}
