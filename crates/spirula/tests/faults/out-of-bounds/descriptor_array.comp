// Experts are numbered from one, so the last is past the array of descriptors.
// check: --groups 2 --zeros 0[0]=8 --zeros 0[1]=8 --buffer chosen=1,2 --zeros y=16
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Expert { float weights[]; } experts[2];
layout(binding = 1) readonly buffer Chosen { uint chosen[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

void main() {
    uint t = gl_LocalInvocationID.x, g = gl_WorkGroupID.x;
#ifdef FIXED
    y[g * 8 + t] = experts[chosen[g] - 1].weights[t];
#else
    y[g * 8 + t] = experts[chosen[g]].weights[t];  //~ error out-of-bounds
#endif
}
