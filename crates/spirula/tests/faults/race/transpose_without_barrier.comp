// The tile is read transposed with no barrier after it is filled.
// check: --groups 1 --zeros y=64
#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float tile[8][8];

void main() {
    uint row = gl_LocalInvocationID.y, column = gl_LocalInvocationID.x;
    tile[row][column] = float(row * 8 + column + 1);  //~ related
#ifdef FIXED
    barrier();
#endif
    y[row * 8 + column] = tile[column][row];  //~ error race
}
