// Short-circuit operators and a conditional keep loads inside the buffer.
// check: --groups 1 --zeros x=20 --zeros y=32
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    bool positive = i < x.length() && x[i] > 0.0;
    float before = i - 1 < x.length() ? x[i - 1] : 0.0;
    y[i] = positive ? 1.0 : before;
}
