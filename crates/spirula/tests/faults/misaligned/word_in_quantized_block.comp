// A called function loads a word from blocks of 18 bytes, half of which are not aligned for it.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Word { uint value; };
layout(buffer_reference, buffer_reference_align = 2) readonly buffer Halves { uint16_t at[2]; };
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform Push { uint64_t blocks; };

uint load_word(uint64_t address) {
#ifdef FIXED
    return uint(Halves(address).at[0]) | uint(Halves(address).at[1]) << 16;
#else
    return Word(address).value;  //~ error misaligned
#endif
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = load_word(blocks + i * 18 + 2);
}
