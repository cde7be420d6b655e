// A function with a barrier is called on the right of a short-circuit operator.
// check: --groups 1 --zeros y=32 --push n=20
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint n; };
shared uint chosen;

uint broadcast(uint value) {
    if (gl_LocalInvocationID.x == 0) chosen = value;
    barrier();  //~ error divergent-barrier
    return chosen;
}

void main() {
    uint t = gl_LocalInvocationID.x;
#ifdef FIXED
    y[t] = uint(broadcast(n) > 0 && t < n);
#else
    y[t] = uint(t < n && broadcast(n) > 0);
#endif
}
