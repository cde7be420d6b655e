// Reads outside an Arm tensor give a defined value, and writes outside it are dropped.
#version 460
#extension GL_ARM_tensors : require
layout(local_size_x = 8, local_size_y = 4) in;
layout(binding = 0) uniform readonly tensorARM<float, 2> image;
layout(binding = 1) uniform writeonly tensorARM<float, 2> result;

void main() {
    uint row = gl_LocalInvocationID.y, column = gl_LocalInvocationID.x;
    float above, pair[2];
    tensorReadARM(image, uint[](row - 1, column), above);
    tensorReadARM(image, uint[](row, column), pair, gl_TensorOperandsOutOfBoundsValueARM, -1.0);
    tensorWriteARM(result, uint[](row, column), above + pair[0] + pair[1] + float(column));
}
