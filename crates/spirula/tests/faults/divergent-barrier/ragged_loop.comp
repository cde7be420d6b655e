// The loop starts at the invocation's own index, so some make one more trip past its barrier.
// check: --groups 1 --zeros x=50 --zeros y=32 --push n=50
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint t = gl_LocalInvocationID.x;
    float sum = 0.0;
#ifdef FIXED
    for (uint k = t; k - t < n; k += 32) {
        if (k < n) sum += x[k];
        barrier();
    }
#else
    for (uint k = t; k < n; k += 32) {
        sum += x[k];
        barrier();  //~ error divergent-barrier
    }
#endif
    y[t] = sum;
}
