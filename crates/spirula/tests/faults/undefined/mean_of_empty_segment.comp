// An integer sum is divided by the count of an empty segment.
// check: --groups 1 --buffer sums=6,0,9,4 --buffer counts=2,0,3,1 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Sums { uint sums[]; };
layout(binding = 1) readonly buffer Counts { uint counts[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    uint mean = sums[i] / max(counts[i], 1);
#else
    uint mean = sums[i] / counts[i];  //~ error undefined
#endif
    y[i] = mean;  //~ related
}
