#version 460
#extension GL_ARM_tensors : require
// A 2D convolution that keeps the image's size, with an invocation for each pixel. Reads outside
// a tensor give zero, which pads the image, and writes outside it are dropped.
layout(local_size_x = 8, local_size_y = 8) in;

const uint CHANNELS = 3;

layout(binding = 0) uniform readonly tensorARM<float, 3> image;    // [height][width][CHANNELS]
layout(binding = 1) uniform readonly tensorARM<float, 4> filters;  // [count][size][size][CHANNELS]
layout(binding = 2) uniform writeonly tensorARM<float, 3> result;  // [height][width][count]

void main() {
    uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y, size = tensorSizeARM(filters, 1);
    for (uint f = 0; f < tensorSizeARM(filters, 0); f++) {
        float sum = 0.0;
        for (uint dy = 0; dy < size; dy++) {
            for (uint dx = 0; dx < size; dx++) {
                float pixel[CHANNELS], weights[CHANNELS];
                tensorReadARM(image, uint[](y + dy - size / 2, x + dx - size / 2, 0), pixel);
                tensorReadARM(filters, uint[](f, dy, dx, 0), weights);
                for (uint c = 0; c < CHANNELS; c++) sum += pixel[c] * weights[c];
            }
        }
        tensorWriteARM(result, uint[](y, x, f), sum);
    }
}
