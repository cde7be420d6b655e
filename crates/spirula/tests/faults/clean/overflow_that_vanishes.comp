// A sigmoid's exponential overflows and a reciprocal of zero is discarded, so all outputs are finite.
// check: --groups 1 --buffer x=-200,0,1,200 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float sigmoid = 1.0 / (1.0 + exp(-x[i])), reciprocal = 1.0 / x[i];
    y[i] = sigmoid + (x[i] == 0.0 ? 0.0 : reciprocal);
}
