// An index differs between invocations, but not among those that use it.
// check: --groups 2 --zeros 0[0]=4 --zeros 0[1]=4 --buffer chosen=1,9,1,9,9,0,0,0 --zeros y=8
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Expert { float weights[]; } experts[2];
layout(binding = 1) readonly buffer Chosen { uint chosen[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    uint expert = chosen[i];
    if (expert < 2) y[i] = experts[expert].weights[t];
}
