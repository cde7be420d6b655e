// A table of 128 KiB is a uniform buffer, of which the device binds 64.
// check: --groups 1 --profile nvidia --zeros 0=32768:f32 --zeros y=32
#version 460
layout(local_size_x = 32) in;
#ifdef FIXED
layout(binding = 0) readonly buffer Table { vec4 angles[8192]; };
#else
layout(binding = 0) uniform Table { vec4 angles[8192]; };  //~ error limit anywhere
#endif
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = angles[i * 256].x;
}
