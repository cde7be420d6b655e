// A whole byte indexes a constant table that is meant for two bits.
// check: --groups 1 --buffer codes=1,2,23,3 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Codes { uint codes[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
const float LEVELS[4] = float[](-1.0, -0.25, 0.25, 1.0);

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = LEVELS[codes[i] & 3];
#else
    y[i] = LEVELS[codes[i] & 0xff];  //~ error out-of-bounds
#endif
}
