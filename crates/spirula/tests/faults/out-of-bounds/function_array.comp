// More taps are gathered than the local array holds.
// check: --groups 1 --zeros x=16 --zeros y=8 --push taps=5
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint taps; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    float window[8];
#else
    float window[4];
#endif
    for (uint k = 0; k < taps; k++) {
        window[k] = x[i + k];  //~ error out-of-bounds
    }
    y[i] = window[0] + window[taps / 2];
}
