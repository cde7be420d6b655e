// A remainder by a broadcast size of zero becomes an index.
// check: --groups 1 --zeros bias=4 --zeros y=4 --push period=0
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Bias { float bias[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint period; };

uint wrap(uint index) {
#ifdef FIXED
    return period == 0 ? index : index % period;
#else
    return index % period;  //~ error undefined
#endif
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = bias[wrap(i)];
}
