// Whole rows of a padded tile are copied, and their unset padding is never used.
// check: --groups 1 --zeros y=16
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
shared float tile[4][4 + 1], mirrored[4][4 + 1];

void main() {
    uint t = gl_LocalInvocationID.x;
    for (uint k = 0; k < 4; k++) tile[k][t] = float(k + t);
    barrier();
    mirrored[3 - t] = tile[t];
    barrier();
    float line[4 + 1] = mirrored[t];
    for (uint k = 0; k < 4; k++) y[t * 4 + k] = line[k];
}
