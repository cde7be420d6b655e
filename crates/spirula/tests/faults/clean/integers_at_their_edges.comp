// Wrapping sums, empty and full bit fields, and conversions just inside the range are all defined.
// check: --groups 1 --buffer x=0.75,4294967040,-2147483648 --buffer bits=0,32,2147483647 --zeros y=6
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Bits { int bits[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };

void main() {
    y[0] = uint(x[0]);
    y[1] = uint(x[1]);
    y[2] = int(x[2]);
    y[3] = bitfieldExtract(bits[2], bits[1], bits[0]) + bitfieldExtract(bits[2], bits[0], bits[1]);
    y[4] = bits[2] * 3 + bits[2];
    y[5] = 1u << bits[1] - 1;
}
