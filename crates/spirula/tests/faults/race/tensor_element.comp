// Two invocations write different values to each element of a pooled tensor.
#version 460
#extension GL_ARM_tensors : require
layout(local_size_x = 8, local_size_y = 2) in;
layout(binding = 0) uniform writeonly tensorARM<float, 2> pooled;

void main() {
    uint row = gl_LocalInvocationID.y, column = gl_LocalInvocationID.x;
#ifdef FIXED
    if (column % 2 != 0) return;
#endif
    tensorWriteARM(pooled, uint[](row, column / 2), float(column + 1));  //~ error race
}
