// A constant -inf masks scores and starts the running maximum, and is stored too.
// check: --groups 1 --buffer x=1,2,3,4 --zeros scores=16 --zeros y=16
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Scores { float scores[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float minus_infinity = uintBitsToFloat(0xff800000u), greatest = minus_infinity, total = 0.0;
    for (uint k = 0; k < 4; k++) {
        float score = x[k] + (k <= i ? 0.0 : minus_infinity), next = max(greatest, score);
        total = total * exp(greatest - next) + exp(score - next);
        greatest = next;
        scores[i * 4 + k] = score;
    }
    for (uint k = 0; k < 4; k++) y[i * 4 + k] = exp(scores[i * 4 + k] - greatest) / total;
}
