// Invocations pick different descriptors without saying so.
// check: --groups 1 --zeros 0[0]=4 --zeros 0[1]=4 --buffer chosen=0,1,1,0 --zeros y=4
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Expert { float weights[]; } experts[2];
layout(binding = 1) readonly buffer Chosen { uint chosen[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = experts[nonuniformEXT(chosen[i])].weights[i];
#else
    y[i] = experts[chosen[i]].weights[i];  //~ error non-uniform
#endif
}
