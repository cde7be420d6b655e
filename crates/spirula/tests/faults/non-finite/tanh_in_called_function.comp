// A tanh made of exponentials overflows, and then divides one infinity by another.
// check: --groups 1 --buffer x=1,-2,50,4 --zeros y=4
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

float soft_cap(float value) {
#ifdef FIXED
    value = min(value, 20.0);
#endif
    float power = exp(2.0 * value);  //~ warning non-finite
    return (power - 1.0) / (power + 1.0);
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = soft_cap(x[i]);
}
