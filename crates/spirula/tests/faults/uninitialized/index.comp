// The index of the greatest element is unset when none is above zero.
// check: --groups 1 --buffer x=-1,-2,-3,-4 --zeros votes=4
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Votes { uint votes[]; };

void main() {
#ifdef FIXED
    uint best = 0;
#else
    uint best;
#endif
    float greatest = 0.0;
    for (uint k = 0; k < 4; k++) {
        if (x[k] > greatest) { greatest = x[k]; best = k; }
    }
    votes[best] = 1;  //~ error uninitialized
}
