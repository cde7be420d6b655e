// A uniform array of vec4 is indexed by the scalar's number.
// check: --groups 1 --zeros 0=16:f32 --zeros y=16
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) uniform Biases { vec4 biases[4]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = biases[i / 4][i % 4];
#else
    y[i] = biases[i][i % 4];  //~ error out-of-bounds
#endif
}
