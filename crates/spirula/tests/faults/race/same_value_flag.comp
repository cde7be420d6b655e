// Several invocations set one flag to the same value.
// check: --groups 1 --buffer x=1,-2,3,-4 --zeros any_negative=1
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Flag { uint any_negative; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (x[i] < 0.0) atomicOr(any_negative, 1);
#else
    if (x[i] < 0.0) any_negative = 1;  //~ warning race
#endif
}
