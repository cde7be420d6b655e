// The greatest value falls in a bin past the last.
// check: --groups 1 --buffer x=0,0.3,0.6,1 --zeros bins=8
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Bins { uint bins[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint bin = uint(x[i] * 8.0);
#ifdef FIXED
    bin = min(bin, 7);
#endif
    atomicAdd(bins[bin], 1);  //~ error out-of-bounds
}
