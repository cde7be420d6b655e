// The sum is a double, which the device lacks.
// check: --groups 1 --profile apple --zeros x=8 --zeros y=1
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
#ifdef FIXED
    float sum = 0.0;
#else
    double sum = 0.0;  //~ error limit anywhere
#endif
    for (uint k = 0; k < 8; k++) sum += x[k];
    y[0] = float(sum);
}
