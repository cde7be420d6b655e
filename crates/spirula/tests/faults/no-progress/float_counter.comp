// Adding one no longer changes a float position of 2^24.
// check: --groups 1 --max-steps 100000 --zeros y=1 --push first=16777214
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint first; };

void main() {
    uint count = 0;
#ifdef FIXED
    for (uint position = first; position < first + 8; position++) count++;
#else
    for (float position = first; position < first + 8; position++) count++;  //~ error no-progress
#endif
    y[0] = count;
}
