// A row's number picks the column of a matrix with two columns and four rows.
// check: --groups 1 --zeros 0=8:f32 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Transform { mat2x4 transform; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    y[i] = transform[1][i];
#else
    y[i] = transform[i][1];  //~ error out-of-bounds
#endif
}
