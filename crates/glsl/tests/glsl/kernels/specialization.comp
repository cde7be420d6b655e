#version 460
#include "check.glsl"

// The test sets constant 0 to 5.
layout(constant_id = 0) const int N = 2;
layout(constant_id = 1) const float SCALE = 1.5;
layout(constant_id = 2) const bool FAST = true;
layout(local_size_x_id = 0, local_size_y = 2) in;

const uint TWICE = N * 2u;
const ivec2 PAIR = ivec2(N, 1) * 3;
shared uint seen[gl_WorkGroupSize.x * gl_WorkGroupSize.y];
float values[FAST && N > 3 ? TWICE : 1];

void main() {
    CHECK(N == 5 && TWICE == 10 && PAIR.yx == ivec2(3, 15) && SCALE * float(N) == 7.5);
    CHECK(seen.length() == 10 && values.length() == 10 && gl_WorkGroupSize == uvec3(5, 2, 1));
    seen[gl_LocalInvocationIndex] = gl_LocalInvocationID.y * 100 + gl_GlobalInvocationID.x;
    barrier();
    CHECK(seen[4] == 4 && seen[9] == 104);
}
