// A pixel is written to a tensor with its last channel unset.
#version 460
#extension GL_ARM_tensors : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform writeonly tensorARM<float, 2> image;

void main() {
    uint i = gl_GlobalInvocationID.x;
    float pixel[4];
    for (uint c = 0; c < 3; c++) pixel[c] = float(i + c);
#ifdef FIXED
    pixel[3] = 1.0;
#endif
    tensorWriteARM(image, uint[](i, 0), pixel);  //~ error uninitialized
}
