// The outer loop never advances, while the inner one always ends.
// check: --groups 1 --max-steps 100000 --zeros x=32 --zeros y=1
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    float sum = 0.0;
    uint start = 0;
    while (start < 32) {  //~ error no-progress
        for (uint k = 0; k < 16; k++) {
            sum += x[start + k];
        }
#ifdef FIXED
        start += 16;
#endif
    }
    y[0] = sum;
}
