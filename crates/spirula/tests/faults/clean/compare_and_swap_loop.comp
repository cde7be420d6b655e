// A float is summed by a compare-and-swap loop, which some lane leaves on every trip.
// check: --groups 2 --zeros total=1
#version 460
layout(local_size_x = 32) in;
layout(binding = 0) buffer Total { uint total[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint seen = 0, expected;
    do {
        expected = seen;
        seen = atomicCompSwap(total[0], expected, floatBitsToUint(uintBitsToFloat(expected) + float(i)));
    } while (seen != expected);
}
