// The last workgroup stores past the end of the output.
// check: --groups 2 --zeros y=50 --push n=50
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint n; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (i >= n) return;
#endif
    y[i] = float(i) / float(n);  //~ error out-of-bounds
}
