// The workgroup is 128 deep, and the device allows 64.
// check: --groups 1 --profile nvidia --spec 0=128 --zeros y=128
#version 460
#ifdef FIXED
layout(local_size_x_id = 0) in;
#else
layout(local_size_z_id = 0) in;  //~ error limit anywhere
#endif
layout(binding = 0) writeonly buffer Y { uint y[]; };

void main() {
    y[gl_LocalInvocationIndex] = 1;
}
