// One invocation's overflow reaches the output through shared memory and another invocation.
// check: --groups 1 --buffer x=1,2,3,1e20 --zeros y=1
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float squares[4];

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    float value = min(x[t], 1e18);
#else
    float value = x[t];
#endif
    squares[t] = value * value;  //~ warning non-finite
    barrier();
    if (t == 0) y[0] = squares[0] + squares[1] + squares[2] + squares[3];
}
