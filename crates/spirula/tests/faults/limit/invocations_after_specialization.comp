// Each dimension of the workgroup is allowed, but the specialized product is 2,048.
// check: --groups 1 --profile amd --spec 0=64 --zeros y=2048
#version 460
#ifdef FIXED
layout(local_size_x_id = 0, local_size_y = 4) in;
#else
layout(local_size_x_id = 0, local_size_y = 32) in;  //~ error limit anywhere
#endif
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    y[gl_LocalInvocationIndex] = gl_LocalInvocationID.y;
}
