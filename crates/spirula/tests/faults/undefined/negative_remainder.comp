// The index before the first is wrapped by a remainder, which is undefined for a negative operand.
// check: --groups 1 --zeros y=4 --push n=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { int y[]; };
layout(push_constant) uniform Push { int n; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
#ifdef FIXED
    y[i] = (i - 1 + n) % n;
#else
    y[i] = (i - 1) % n;  //~ error undefined
#endif
}
