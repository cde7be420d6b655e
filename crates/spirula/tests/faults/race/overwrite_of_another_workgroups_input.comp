// The second workgroup updates in place an element that the first reads.
// check: --groups 2 --buffer x=1,2,3,4,5,6,7,8 --zeros y=8:f32
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float last = x[7];  //~ related
#ifdef FIXED
    y[i] = x[i] / last;
#else
    if (i != 7) x[i] /= last;
    if (i == 7) x[i] = 1.0;  //~ error race
#endif
}
