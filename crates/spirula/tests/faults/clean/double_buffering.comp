// Two tiles in turn need only one barrier a trip.
// check: --groups 1 --zeros y=64
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared uint tiles[2][64];

void main() {
    uint t = gl_LocalInvocationID.x;
    uint sum = 0;
    for (uint trip = 0; trip < 5; trip++) {
        tiles[trip % 2][t] = t + trip;
        barrier();
        sum += tiles[trip % 2][63 - t];
    }
    y[t] = sum;
}
