// An index runs off one array of a struct into the next member, inside the buffer.
// check: --groups 1 --zeros blocks=20:u32 --zeros y=16
#version 460
layout(local_size_x = 16) in;
struct Block { uint quants[4]; float scale; };
layout(binding = 0) readonly buffer Blocks { Block blocks[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    uint word = blocks[i / 8].quants[i % 8 / 2];
#else
    uint word = blocks[i / 8].quants[i % 8];  //~ error out-of-bounds
#endif
    y[i] = float(word >> 16 * (i % 2) & 0xffff) * blocks[i / 8].scale;
}
