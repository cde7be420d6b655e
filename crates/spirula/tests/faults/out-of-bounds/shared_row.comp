// The halo's column runs off a row of the tile into the next, inside the variable.
// check: --groups 1 --zeros x=64 --zeros y=56
#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float tile[8][8];

void main() {
    uint row = gl_LocalInvocationID.y, column = gl_LocalInvocationID.x;
    tile[row][column] = x[row * 8 + column];
    barrier();
    if (row == 7) return;
#ifdef FIXED
    float right = tile[row][min(column + 1, 7)];
#else
    float right = tile[row][column + 1];  //~ error out-of-bounds
#endif
    y[row * 8 + column] = right + tile[row + 1][column];
}
