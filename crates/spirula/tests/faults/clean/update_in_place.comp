// Each invocation reads and rewrites only its own elements, and all read a common one.
// check: --groups 2 --buffer x=2,1,2,3,4,5,6,7,8
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) buffer X { float x[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    x[1 + i] *= x[0];
    x[1 + i] += x[0];
}
