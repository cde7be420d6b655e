// Shared memory is written as words and read as vectors, with no barrier between.
// check: --groups 1 --zeros y=16
#version 460
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
shared Words { uint words[64]; };
shared Vectors { uvec4 vectors[16]; };

void main() {
    uint t = gl_LocalInvocationID.x;
    words[t] = t + 1;  //~ related
#ifdef FIXED
    barrier();
#endif
    if (t >= 16) return;
    uvec4 four = vectors[t];  //~ error race
    y[t] = four.x + four.y + four.z + four.w;
}
