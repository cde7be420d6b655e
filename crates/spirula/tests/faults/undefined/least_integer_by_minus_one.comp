// The least integer is divided by -1.
// check: --groups 1 --buffer x=8,-2147483648 --buffer divisors=2,-1 --zeros y=2
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) readonly buffer Divisors { int divisors[]; };
layout(binding = 2) writeonly buffer Y { int y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = divisors[i] == -1 ? -x[i] : x[i] / divisors[i];
#else
    y[i] = x[i] / divisors[i];  //~ error undefined
#endif
}
